//! `kernjob devices`.

use std::process::Command;

use serde_json::{Value, json};

use super::{project, without_driver};

fn pocl() -> Value {
    project().report("devices --device pocl").exits(0).json()["devices"][0].take()
}

#[test]
fn the_table_has_a_line_for_each_device_and_verbose_has_every_property() {
    let project = project().with_rusticl();
    let table = project.kernjob("devices");
    table.exits(0).says("Portable Computing Language").says("llvmpipe");
    let count = project.report("devices").json()["devices"].as_array().unwrap().len();
    assert_eq!(table.stdout.lines().count(), 1 + count);

    let (verbose, pocl) = (project.kernjob("devices --verbose --device pocl"), pocl());
    for part in ["platform", "device"] {
        for name in pocl[part].as_object().unwrap().keys() {
            verbose.says(&format!("{part}.{name}"));
        }
    }
    verbose.says("round_to_nearest").never_says("llvmpipe");
}

#[test]
fn the_properties_agree_with_clinfo() {
    let raw = project().tool(Command::new("clinfo").arg("--raw")).stdout;
    let clinfo = |name: &str| {
        let key = format!(" CL_DEVICE_{} ", name.to_uppercase());
        let mut lines = raw.lines().filter(|line| line.starts_with("[POCL/0]"));
        lines.find_map(|line| line.split_once(&key)).unwrap().1.trim().to_owned()
    };
    let device = &pocl()["device"];
    assert_eq!(device["name"], clinfo("name"));
    let numbers = "max_compute_units max_work_group_size local_mem_size mem_base_addr_align \
        image2d_max_width preferred_vector_width_float native_vector_width_char \
        global_mem_cacheline_size max_parameter_size";
    for name in numbers.split(' ') {
        assert_eq!(device[name].to_string(), clinfo(name), "{name}");
    }
    let lists = [
        ("single_fp_config", "CL_FP_"),
        ("queue_on_host_properties", "CL_QUEUE_"),
        ("execution_capabilities", "CL_EXEC_"),
        ("extensions", ""),
    ];
    for (name, prefix) in lists {
        let text = clinfo(name).replace(prefix, "").replace('|', "").to_lowercase();
        assert_eq!(device[name], json!(text.split_whitespace().collect::<Vec<_>>()), "{name}");
    }
    assert_eq!(device["type"], "cpu");
    assert_eq!(device["image_support"], clinfo("image_support") == "CL_TRUE");
    let version = format!("OpenCL {:.1}", device["version"].as_f64().unwrap());
    assert!(clinfo("version").starts_with(&version));
}

#[test]
fn every_property_is_in_scope_in_expressions() {
    let pocl = pocl();
    let mut job = super::JOB.to_owned();
    for part in ["platform", "device"] {
        for name in pocl[part].as_object().unwrap().keys() {
            job += &format!("let.{part}_{name} = '{part}.{name}'\n");
        }
    }
    project().write("a.job.toml", job).report("test --device pocl").passes();
}

#[test]
fn without_a_driver_the_message_gives_the_install_command() {
    for command in ["devices", "test", "run a.job.toml"] {
        without_driver().kernjob(command).exits(3).says("install pocl-opencl-icd");
    }
}
