//! The HTML report, as Chromium renders it.

use serde_json::{Value, json};

use super::browser::Page;
use super::{MARKUP, mixed, saying};
use crate::support::Project;

fn page(project: &Project, arguments: &str, code: i32) -> Page {
    project.kernjob(&format!("{arguments} --html report")).exits(code).never_says("cannot write");
    Page::open(&project.path("report/index.html"))
}

/// The middle of the first element that `selector` matches, in percent of its canvas.
fn position(page: &mut Page, selector: &str) -> Value {
    page.eval(&format!(
        "{{ const e = document.querySelector({selector:?});
            const [it, all] = [e, e.closest('.canvas')].map(e => e.getBoundingClientRect());
            [(it.x + it.width / 2 - all.x) / all.width, (it.y + it.height / 2 - all.y) / all.height]
                .map(part => Math.round(100 * part)) }}"
    ))
}

#[test]
fn shows_cases_against_devices_and_explains_a_failure() {
    let project = mixed().env("POCL_DEVICES", "pthread pthread");
    let mut page = page(&project, "test --device all", 1);
    assert_eq!(page.texts("h1"), ["2 of 8 failed"]);
    assert_eq!(page.texts(".devices span").len(), 3);
    assert_eq!(page.texts(".row > :first-child"), ["right", "wrong", "known", "elsewhere"]);
    for column in [2, 3] {
        let marks = page.texts(&format!(".row > :nth-child({column}) .mark"));
        assert_eq!(marks, ["passed", "mismatch", "xfailed", "skipped"]);
    }

    page.eval("document.querySelector('.row .failed').click()");
    assert_eq!(page.texts(":target .id"), ["a.job.toml[wrong]"]);
    assert!(page.texts(":target .source mark")[0].contains("[i] => i"));
    assert_eq!(page.texts(":target .numbers"), ["4 5 6 7 8"]);
    assert!(page.texts(":target .details")[0].contains("z[750]"));
    assert_eq!(page.texts(":target .output"), ["spoiling 750"]);
    assert!(page.texts(":target .rerun")[0].starts_with("kernjob test"));
    assert_eq!(page.texts(":target .histogram tr"), ["512 to < 10241"]);
    assert_eq!(position(&mut page, ":target .errors .finite"), json!([75, 50]));

    let mut background = |scheme: &str| {
        let features = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        page.call("Emulation.setEmulatedMedia", features);
        page.eval("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
            .as_u64()
            .unwrap()
    };
    assert!(background("light") > 200 && background("dark") < 50);
}

#[test]
fn a_skipped_case_is_under_the_device_that_it_could_not_use() {
    let project = mixed().with_rusticl();
    for devices in ["-d pocl -d llvmpipe", "-d llvmpipe -d pocl"] {
        let mut page =
            page(&project, &format!("test --filter right --filter elsewhere {devices}"), 0);
        let (headings, reasons) =
            (page.texts(".devices span + span"), page.texts(".row:last-child > span + span"));
        assert_eq!((headings.len(), reasons.len()), (2, 2));
        assert!(
            reasons.iter().zip(&headings).all(|(reason, device)| reason.contains(device)),
            "{reasons:?}"
        );
    }
}

#[test]
fn maps_a_lone_error_and_sets_images_side_by_side() {
    let project = Project::with_job(
        r#"
        programs.p.code = """
        kernel void spot(global uchar *z) { size_t i = get_global_id(0); z[i] = i == 500 * 4000 + 3000; }
        kernel void paint(write_only image2d_t p) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(p, at, (float4)(at.x == 2 && at.y == 1, 0, 1, 1));
        }"""
        [[cases]]
        name = "grid"
        buffers.z = { type = "uchar", shape = [2500, 4000] }
        steps = [{ kernel = "spot", global = 10_000_000 }]
        checks = [{ buffer = "z", expect = 0 }]
        [[cases]]
        name = "image"
        buffers.p = { type = "uchar4", shape = [2, 3], image = { order = "rgba", channel = "unorm_int8" } }
        steps = [{ kernel = "paint", global = [3, 2] }]
        checks = [{ buffer = "p", expect = { cycle = [0, 0, 255, 255] } }]
        "#,
    );
    let mut page = page(&project, "test", 1);
    assert_eq!(position(&mut page, "#case-0 .canvas .ring"), json!([75, 20]));
    assert_eq!(page.texts("#case-1 .map figcaption"), ["Expected", "Actual", "Difference"]);
    let last_pixels = page.eval(
        "[...document.querySelectorAll('#case-1 img')].map(image => {
            const canvas = new OffscreenCanvas(3, 2).getContext('2d');
            canvas.drawImage(image, 0, 0);
            return [...canvas.getImageData(2, 1, 1, 1).data];
        })",
    );
    assert_eq!(last_pixels, json!([[0, 0, 255, 255], [255, 0, 255, 255], [214, 31, 70, 255]]));
    assert_eq!(
        page.eval(
            "new Set([...document.querySelectorAll('#case-1 img')].map(image => image.y)).size"
        ),
        1
    );
    assert!(project.read("report/index.html").len() < 100_000);
}

#[test]
fn markup_stays_text() {
    let mut page = page(&saying(MARKUP), "test", 1);
    assert_eq!(
        page.eval("[document.querySelector('#planted'), document.scripts.length]"),
        json!([null, 1])
    );
    for selector in [".row > :first-child", ".id", ".output", "#case-1 .problem", "#case-1 .source"]
    {
        assert!(page.texts(selector)[0].contains(MARKUP), "{selector}: {:?}", page.texts(selector));
    }
}

#[test]
fn a_large_run_leads_with_its_failures_and_can_be_filtered() {
    let project = mixed();
    project.edit("a.job.toml", "params = { bad = -1 }", "");
    let job = project.read("a.job.toml");
    let common = job.split("[[cases]]").next().unwrap();
    let values: Vec<_> = (-2000..600).collect();
    project.write("a.job.toml", format!("{common}\nmatrix.bad = {values:?}"));
    let mut page = page(&project, "test --quiet", 1);
    assert_eq!(page.texts("h1"), ["600 of 2,600 failed"]);
    let names = page.texts(".row > :first-child");
    assert_eq!((names.len(), &*names[0]), (2600, "bad=0"));
    assert!(page.texts("header .notice")[0].contains("the pictures of 400 failures"));
    assert!(page.texts("#failures .notice")[0].contains("more failed"));

    let mut filter = |text: &str, status: &str| {
        page.eval(&format!(
            "{{ const [, search, status] = document.querySelector('#filters').children;
                [search.value, status.value] = [{text:?}, {status:?}];
                search.dispatchEvent(new Event('input', {{ bubbles: true }})); }}"
        ));
        page.texts(".job[open] .batch:not([hidden]) .row:not([hidden]) > :first-child")
    };
    assert_eq!(filter("599]", ""), ["bad=599", "bad=-1599", "bad=-599"]);
    assert_eq!(filter("599]", "failed"), ["bad=599"]);
}
