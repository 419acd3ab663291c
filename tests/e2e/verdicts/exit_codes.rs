//! The exit code is the first that applies of 2, 1, 3, 4 and 0.

use super::checked;
use crate::support::Project;

#[test]
fn an_invalid_job_comes_before_a_failure_and_a_failure_before_a_pass() {
    let project = checked("");
    project.kernjob("test").exits(0);
    project.write("b.job.toml", "extends = ['a.job.toml']\nlet.fault = 'WRONG'");
    project.kernjob("test").exits(1);
    project.write("c.job.toml", "extends = ['a.job.toml']\nlet.fault = 0.5");
    project.kernjob("test").exits(2);
    project.kernjob("test --frobnicate").exits(2);
}

#[test]
fn an_invalid_job_comes_before_a_missing_device() {
    checked("sede = 1").kernjob("test --device nonesuch").exits(2).says("seed");
    checked("buffers.z.type = 'flot'").kernjob("test --device nonesuch").exits(2).says("flot");
}

#[test]
fn nothing_ran_is_4() {
    Project::new().kernjob("test").exits(4).says("no job");
    checked("devices.main.type = 'accelerator'").kernjob("test").exits(4).says("accelerator");
    checked("matrix = { a = [1], where = 'a > 1' }").kernjob("test").exits(4);
}
