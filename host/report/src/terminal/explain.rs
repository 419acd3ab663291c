//! `kernjob explain`.

use kernjob_events::Explanation;

pub(super) fn render(explanation: &Explanation) -> String {
    let steps = explanation.steps.iter().map(|step| {
        let indent = 4 + 2 * step.depth;
        format!("{:indent$}{}\n{}", "", step.summary, aligned(&step.arguments, indent + 2, "= "))
    });
    let sections = [
        ("values", aligned(&explanation.values, 4, "= ")),
        ("programs", aligned(&explanation.programs, 4, " ")),
        ("buffers", aligned(&explanation.buffers, 4, " ")),
        ("steps", steps.collect()),
    ];
    sections
        .iter()
        .filter(|(_, body)| !body.is_empty())
        .map(|(title, body)| format!("  {title}\n{body}"))
        .collect()
}

fn aligned(pairs: &[(String, String)], indent: usize, between: &str) -> String {
    let width = pairs.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    pairs
        .iter()
        .map(|(name, value)| format!("{:indent$}{name:width$} {between}{value}\n", ""))
        .collect()
}
