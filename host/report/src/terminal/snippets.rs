//! Messages that underline a place in a file.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use kernjob_job::{Excerpt, Problem};
use kernjob_runner::Failure;

/// A list of a million numbers is pointed at, not printed.
const MOST_UNDERLINED_BYTES: usize = 400;

pub(super) fn problem(level: Level<'_>, problem: &Problem) -> String {
    let group = Group::with_title(level.primary_title(&problem.message));
    let group = group.elements(problem.excerpt.iter().map(|excerpt| snippet(excerpt, "")));
    render(group.elements(problem.help.iter().map(|help| Level::HELP.message(printable(help)))))
}

pub(super) fn failure(failure: &Failure) -> String {
    let title = Level::ERROR.with_name(failure.kind.word()).primary_title(&failure.message);
    let files = failure.files.iter().map(|file| format!("wrote {}", file.display()));
    let notes = failure.details.iter().cloned().chain(files).collect::<Vec<_>>().join("\n");
    let group = Group::with_title(title)
        .elements(failure.places.iter().map(|(excerpt, label)| snippet(excerpt, label)));
    let group = group
        .elements((!notes.is_empty()).then(|| Level::NOTE.no_name().message(printable(&notes))));
    render(group.elements(failure.help.iter().map(|help| Level::HELP.message(printable(help)))))
}

fn snippet<'a>(
    excerpt: &'a Excerpt,
    label: &'a str,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let Excerpt { path, text, range } = excerpt;
    let end = range.end.min(text.floor_char_boundary(range.start + MOST_UNDERLINED_BYTES));
    let first = text[..range.start].rfind('\n').map_or(0, |newline| newline + 1);
    let last = text[end..].find('\n').map_or(text.len(), |newline| end + newline);
    let annotation = AnnotationKind::Primary
        .span(range.start - first..end - first)
        .label(Some(label).filter(|label| !label.is_empty()));
    Snippet::source(text[first..last].trim_end_matches('\r'))
        .line_start(excerpt.position().0)
        .path(path.to_string_lossy())
        .annotation(annotation)
}

fn render(group: Group<'_>) -> String {
    Renderer::styled().render(&[group]) + "\n\n"
}

/// Text from a job, a kernel or a plugin, with nothing in it that could steer the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}
