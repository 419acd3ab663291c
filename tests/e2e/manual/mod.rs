//! The manual's examples work, and its links lead somewhere.
//!
//! A page is followed from top to bottom in one folder:
//!
//! - A block whose first line is a comment with a file's name is that file. With `add to` before
//!   the name it is appended, and a `diff` block edits it.
//! - In a `console` block, `$ kernjob …` must exit 0, or as `# exits N` says. It must print each
//!   line below it, in which `…` stands for any text.
//!
//! `fragments` runs the commands and the pieces of jobs that stand alone.

mod fragments;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{Project, repository};

pub fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

/// The language and the text of each code block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn prose(page: &str) -> String {
    page.split("\n```").step_by(2).collect()
}

/// Follows a page, and then every job that it has made must pass.
fn follow(name: &str) {
    let project = Project::new();
    let heading = Regex::new(r"^(?:#|//) (add to )?(\S+\.(?:cl|toml))\n").unwrap();
    for (language, text) in blocks(&page(name)) {
        if language == "console" {
            format!("\n{text}").split("\n$ ").skip(1).for_each(|command| run(&project, command));
        } else if let Some(heading) = heading.captures(text) {
            let (file, body) = (&heading[2], &text[heading[0].len()..]);
            match (language, heading.get(1)) {
                ("diff", _) => project.edit(file, &without('+', body), &without('-', body)),
                (_, Some(_)) => project.write(file, format!("{}\n{body}\n", project.read(file))),
                (_, None) => project.write(file, format!("{body}\n")),
            };
        }
    }
    project.test().passes();
}

/// One side of a diff.
fn without(sign: char, diff: &str) -> String {
    diff.lines()
        .filter(|line| !line.starts_with(sign))
        .flat_map(|line| [&line[1..], "\n"])
        .collect()
}

fn run(project: &Project, transcript: &str) {
    let mut lines = transcript.lines();
    let command = lines.next().unwrap();
    println!("$ {command}");
    let (command, code) = command.split_once("# exits ").unwrap_or((command, "0"));
    let outcome = project.kernjob(command.strip_prefix("kernjob ").unwrap());
    outcome.exits(code.parse().unwrap());
    let printed = format!("{}\n{}", outcome.stdout, outcome.stderr);
    for line in lines {
        let parts: Vec<_> = line.split('…').map(|part| regex::escape(part.trim())).collect();
        let pattern = Regex::new(&format!("(?m)^ *{}$", parts.join(".*"))).unwrap();
        assert!(pattern.is_match(&printed), "no `{line}` in:\n{printed}");
    }
}

#[test]
fn the_tutorial_works() {
    follow("tutorial.md");
}

#[test]
fn the_examples_of_the_reference_work() {
    for name in
        ["../README.md", "job-format.md", "expressions.md", "sanitizer.md", "from-pyopencl.md"]
    {
        follow(name);
    }
}

#[test]
fn every_listed_function_and_constant_exists() {
    let page = page("expressions.md");
    let (functions, constants) = page.split_once("## Constants").unwrap();
    let listed = Regex::new(r"(?m)\| ((?:`\w+` )+)\|$").unwrap();
    let names = |text| -> Vec<String> {
        let rows = listed.captures_iter(text).map(|row| row[1].replace('`', ""));
        rows.collect::<String>().split_whitespace().map(str::to_owned).collect()
    };
    let (functions, constants) = (names(functions), names(constants));
    assert!(functions.len() > 80 && constants.len() > 40);

    let check = |values: Vec<String>| {
        let case = |(index, value)| format!("{{ name = '{index}', buffers.x.init = '{value}' }},");
        let cases: String = values.iter().enumerate().map(case).collect();
        let job = "programs.p.code = ''\nbuffers.x = { type = 'double', shape = 1 }";
        Project::with_job(&format!("{job}\ncases = [{cases}]")).kernjob("check")
    };
    check(constants).exits(0);
    // Only a function that exists says that it needs arguments.
    for some in functions.chunks(20) {
        let outcome = check(some.iter().map(|name| format!("0 + {name}()")).collect());
        outcome.exits(2).never_says("is not a function");
        assert_eq!(outcome.stderr.matches("error: `").count(), some.len(), "{}", outcome.stderr);
    }
}

#[test]
fn every_command_and_every_flag_of_test_is_listed() {
    let (project, page) = (Project::new(), page("commands.md"));
    for (arguments, entry) in [("--help", r"(?m)^  ([a-z]+)  "), ("test --help", r" (--[a-z-]+) ")]
    {
        let help = project.kernjob(arguments).stdout;
        let entries = Regex::new(entry).unwrap();
        let names: Vec<_> = entries.captures_iter(&help).map(|entry| entry[1].to_owned()).collect();
        assert!(names.len() > 10, "{help}");
        for name in names.iter().filter(|name| !name.ends_with("help")) {
            assert!(page.contains(&format!("`{name}")), "docs/commands.md lacks `{name}`");
        }
    }
}

/// Whether the page has a heading to which GitHub gives this anchor.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let slug = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let text = prose(&fs::read_to_string(page).unwrap());
    text.lines().any(|line| line.starts_with('#') && slug(line) == anchor)
}

#[test]
fn every_relative_link_resolves() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let is_page = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "md");
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let mut broken = Vec::new();
    for page in docs.filter(is_page).chain([repository().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap_or_else(|_| panic!("{page:?}: {broken:#?}"));
        for link in link.captures_iter(&prose(&text)) {
            let target =
                if link[1].is_empty() { page.clone() } else { page.with_file_name(&link[1]) };
            if !target.exists() || link.get(2).is_some_and(|a| !has_anchor(&target, a.as_str())) {
                broken.push(format!("{}: {}", page.display(), &link[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
