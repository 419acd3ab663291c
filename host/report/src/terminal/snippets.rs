//! Messages that underline a place in a file.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use super::names::printable;
use crate::model::{Failure, Place, Problem, Source};

/// Only an edited report has a line or column past this.
const FURTHEST: usize = 1 << 24;

pub(super) fn problem(level: Level<'_>, problem: &Problem) -> String {
    let group = Group::with_title(level.primary_title(&problem.message));
    let group = group.elements(problem.places.iter().filter_map(snippet));
    render(group.elements(problem.help.iter().map(|help| Level::HELP.message(printable(help)))))
}

pub(super) fn failure(failure: &Failure) -> String {
    let Failure { kind, message, .. } = failure;
    let title = Level::ERROR.with_name(kind.word()).primary_title(&message.title);
    let files = failure.files.iter().map(|file| format!("wrote {file}"));
    let notes = message.details.iter().cloned().chain(files).collect::<Vec<_>>().join("\n");
    let group = Group::with_title(title).elements(failure.places.iter().filter_map(snippet));
    let group = group
        .elements((!notes.is_empty()).then(|| Level::NOTE.no_name().message(printable(&notes))));
    render(group.elements(failure.help.iter().map(|help| Level::HELP.message(printable(help)))))
}

/// The lines that `place` marks, unless a large report left them out.
fn snippet(place: &Place) -> Option<Snippet<'_, Annotation<'_>>> {
    let Source { before, marked, after } = place.source.as_ref()?;
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.split('\n').next().unwrap_or_default();
    // The start of a very long line is not kept. Spaces keep the column right.
    let cut = place.column.min(FURTHEST).saturating_sub(before.chars().count() + 1);
    let before = " ".repeat(cut) + before;
    let annotation = AnnotationKind::Primary
        .span(before.len()..before.len() + marked.len())
        .label(Some(&place.label).filter(|label| !label.is_empty()));
    let snippet =
        Snippet::source(before + marked + after).line_start(place.line.clamp(1, FURTHEST));
    Some(snippet.path(&place.file).annotation(annotation))
}

fn render(group: Group<'_>) -> String {
    Renderer::styled().render(&[group]) + "\n\n"
}
