//! Mistakes in the TOML and in its keys.

use super::pin;

#[test]
fn syntax() {
    let mistakes = [
        ("\"scale.cl\"", "scale.cl"),
        ("a = 2.5", "a = 2,5"),
        ("a = 2.5", "n = 2"),
        ("[[checks]]", "[checks]"),
        ("[programs.main]", "[programs]"),
        ("[params]", "format = 2\n[params]"),
    ];
    pin("syntax", "check", &mistakes);
}

#[test]
fn misspelt_and_missing_keys() {
    let mistakes = [
        ("[buffers]", "[bufers]"),
        ("expect =", "tolerence = { abs = 1 }\nexpect ="),
        ("expect =", "tolerance = { absolute = 1 }\nexpect ="),
        ("global =", "global_size ="),
        ("global = \"n\"", ""),
        ("\"a * x\"", "\"a * x\"\ntimeout = \"5s\""),
        ("expect = \"a * x\"", ""),
        ("expect =", "verify = \"finite()\"\nexpect ="),
        ("source =", "code = \"\"\nsource ="),
        ("z = { type = \"float\",", "z = {"),
        ("\"n\" }", "\"n\", access = \"readonly\" }"),
    ];
    pin("keys", "check", &mistakes);
}

#[test]
fn wrong_types() {
    let mistakes = [
        ("expect =", "tolerance = 1e-6\nexpect ="),
        ("\"scale.cl\"", "3"),
        ("\"float\"", "\"float32\""),
        ("\"float\"", "\"float5\""),
        ("n = 100", "n = \"10 * 10\""),
        ("n = 100", "n = 100.5"),
        ("[params]", "timeout = 5\n[params]"),
        ("[params]", "[matrix]\ntile = 8\n[params]"),
    ];
    pin("types", "check", &mistakes);
}

#[test]
fn several_mistakes_are_reported_at_once() {
    let buffers = "\"[i] => i\" }\nz = { type = \"float\", shape = \"n\" }\n\n[[steps]]\nname";
    let keys = "0, acess = 1 }\nz = { typ = \"float\", shape = \"n\" }\n\n[[steps]]\nnam";
    let values =
        "\"[i] => j\" }\nz = { type = \"flaot\", shape = \"n\" }\n\n[[steps]]\nlocal = \"m\"\nname";
    pin("several", "check", &[(buffers, keys), (buffers, values)]);
}
