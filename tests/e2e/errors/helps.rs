//! The help fits the place of the mistake.

use super::project;

#[test]
fn the_help_leads_to_the_fix() {
    let (expect, float) = ("expect = \"a * x\"", "x = { type = \"float\"");
    for (from, to, help) in [
        (expect, "expect = 'a * x * (3 / 2)'", "make one side a float"),
        (expect, "expect = 'a * x'\ntolerance.abs = '1e-6 * z'", "from the inputs"),
        (expect, "expect = 'a * x'\ntolerance = '1e-6 * x'", "{ abs = "),
        (float, "x = { type = 'bf16'", "kernjob calls it `bfloat16`"),
        (float, "x = { type = 'Particle'", "no program declares"),
        ("[params]", "functions.'sq(v)' = 'v * v'\n[params]", "(v) => v * v"),
    ] {
        project().edit("a.job.toml", from, to).plain_test().exits(2).says(help);
    }
    let bytes = project();
    bytes.edit("scale.cl", "const float *x", "const char *x");
    bytes.plain_test().exits(2).says("give the buffer a `layout`");
}
