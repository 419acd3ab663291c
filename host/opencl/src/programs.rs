//! Builds programs and asks for their kernels' signatures.

use std::ffi::{CString, OsString, c_void};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::ptr::{null, null_mut};

use cl3::kernel::*;
use cl3::program::*;
use opencl3::context::Context;
use opencl3::error_codes::{CL_LINK_PROGRAM_FAILURE, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE};

use crate::mirror::Mirror;
use crate::objects::{Kind, Object, Status};
use crate::properties::{integer, text};
use kernjob_protocol::{Access, Built, Code, Kernel, Parameter, Space, Unit};

/// The options that `clLinkProgram` takes.
const LINK_OPTIONS: [&str; 5] = [
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
];

/// The program and what is known of it, or the log of its failure.
pub(crate) fn build(context: &Context, code: &Code) -> Result<(Object, Built), String> {
    let mut builder = Builder { context, log: String::new() };
    let described = builder.program(code).and_then(|program| {
        let device = context.default_device();
        let state = get_program_build_data(
            program.handle,
            device,
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
        );
        Ok((kernels(&program, device)?, state.is_ok_and(|size| integer(&size) > 0), program))
    });
    match described {
        Ok((kernels, has_state, program)) => {
            Ok((program, Built { log: builder.log, kernels, has_state }))
        }
        Err(code) => Err(format!("{}{}", builder.log, ClError(code))),
    }
}

/// The program's binary; empty where the driver gives none.
pub(crate) fn binary(program: *mut c_void) -> Vec<u8> {
    let binaries = get_program_info(program, CL_PROGRAM_BINARIES).map(Vec::<Vec<u8>>::from);
    binaries.unwrap_or_default().pop().unwrap_or_default()
}

struct Builder<'a> {
    context: &'a Context,
    log: String,
}

/// `clBuildProgram` or `clCompileProgram`.
type Stage = fn(*mut c_void, &[*mut c_void], &std::ffi::CStr) -> Status<()>;
const BUILD: Stage =
    |program, devices, options| build_program(program, devices, options, None, null_mut());
const COMPILE: Stage = |program, devices, options| {
    compile_program(program, devices, options, &[], &[], None, null_mut())
};

impl Builder<'_> {
    fn program(&mut self, code: &Code) -> Status<Object> {
        let (context, devices) = (self.context.get(), self.context.devices());
        match code {
            Code::Spirv(module, options) => {
                self.run(BUILD, create_program_with_il(context, module)?, options)
            }
            Code::Binary(binary, options) => {
                // SAFETY: there is one binary for the context's one device.
                let program = unsafe { create_program_with_binary(context, devices, &[binary]) }?;
                self.run(BUILD, program, options)
            }
            Code::Source(units) if units.len() == 1 => self.unit(BUILD, &units[0]),
            Code::Source(units) => {
                let compiled = units
                    .iter()
                    .map(|unit| self.unit(COMPILE, unit))
                    .collect::<Status<Vec<_>>>()?;
                let handles: Vec<_> = compiled.iter().map(|program| program.handle).collect();
                let options: Vec<_> = units[0]
                    .options
                    .split_whitespace()
                    .filter(|option| LINK_OPTIONS.contains(option))
                    .collect();
                // PoCL forgets the signatures without this option, and others refuse it.
                let with_names = [&options[..], &["-cl-kernel-arg-info"]].concat();
                let (linked, outcome) = match link(self.context, &handles, &with_names) {
                    Ok(linked @ (_, Ok(()) | Err(CL_LINK_PROGRAM_FAILURE))) => linked,
                    _ => link(self.context, &handles, &options)?,
                };
                let linked = ManuallyDrop::new(linked).handle;
                self.run(|_, _, _| Ok(()), linked, "").and_then(|program| outcome.map(|()| program))
            }
        }
    }

    /// Several drivers fail on a space in `-I`, so each folder is named by an open descriptor.
    fn unit(&mut self, stage: Stage, unit: &Unit) -> Status<Object> {
        let mirror = unit
            .headers
            .as_ref()
            .map(|headers| Mirror::new(&unit.include, headers))
            .transpose()
            .map_err(|error| {
                self.log += &format!("cannot store the headers on the worker's machine: {error}\n");
                opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE
            })?;
        let open = |path: &OsString| {
            File::open(mirror.as_ref().map_or(path.into(), |mirror| mirror.path(path))).ok()
        };
        let folders: Vec<_> =
            unit.include.iter().filter_map(|path| Some((open(path)?, path))).collect();
        let alias =
            |folder: &File| kernjob_os::linux::descriptor_path(folder).display().to_string();
        let includes: String =
            folders.iter().map(|(folder, _)| format!("-I {} ", alias(folder))).collect();
        let program = create_program_with_source(self.context.get(), &[&unit.text])?;
        let program = self.run(stage, program, &(includes + &unit.options));
        for (folder, path) in &folders {
            self.log =
                self.log.replace(&format!("{}/", alias(folder)), &format!("{}/", path.display()));
        }
        program
    }

    fn run(&mut self, stage: Stage, handle: *mut c_void, options: &str) -> Status<Object> {
        let program = Object { kind: Kind::Program, handle };
        let outcome = stage(handle, self.context.devices(), &c_string(options)?);
        let log =
            get_program_build_data(handle, self.context.default_device(), CL_PROGRAM_BUILD_LOG);
        self.log.extend(text(&log.unwrap_or_default()).lines().flat_map(|line| [line, "\n"]));
        outcome.map(|()| program)
    }
}

/// A link that fails may still give a program, for its log, whatever the error. cl3 drops that.
fn link(
    context: &Context,
    units: &[*mut c_void],
    options: &[&str],
) -> Status<(Object, Status<()>)> {
    let (options, mut code) = (c_string(&options.join(" "))?, DLOPEN_FUNCTION_NOT_AVAILABLE);
    let library = cl3::load_library().as_ref().map_err(|_| code)?;
    let (count, units) = (units.len() as u32, units.as_ptr());
    let program = library.clLinkProgram(
        context.get(),
        0,
        null(),
        options.as_ptr(),
        count,
        units,
        None,
        null_mut(),
        &raw mut code,
    );
    let handle = program.filter(|program| !program.is_null()).ok_or(code)?;
    Ok((Object { kind: Kind::Program, handle }, if code == 0 { Ok(()) } else { Err(code) }))
}

fn c_string(options: &str) -> Status<CString> {
    CString::new(options).map_err(|_| opencl3::error_codes::CL_INVALID_BUILD_OPTIONS)
}

/// PoCL's headers rename whatever shares its name with a built-in function, such as `step`.
fn as_written(name: &str) -> String {
    name.strip_prefix("_cl_").unwrap_or(name).to_owned()
}

fn kernels(program: &Object, device: *mut c_void) -> Status<Vec<Kernel>> {
    // For an empty program PoCL leaves the list of names unset, and Intel refuses to give it.
    if integer(&get_program_data(program.handle, CL_PROGRAM_NUM_KERNELS)?) == 0 {
        return Ok(Vec::new());
    }
    let names = text(&get_program_data(program.handle, CL_PROGRAM_KERNEL_NAMES)?);
    let describe = |name: &str| {
        let kernel =
            Object { kind: Kind::Kernel, handle: create_kernel(program.handle, &c_string(name)?)? };
        let group = |property| {
            get_kernel_work_group_data(kernel.handle, device, property).unwrap_or_default()
        };
        let required = group(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        let required: Vec<_> =
            required.chunks(size_of::<usize>()).map(|size| integer(size) as usize).collect();
        let count = integer(&get_kernel_data(kernel.handle, CL_KERNEL_NUM_ARGS)?) as u32;
        Ok(Kernel {
            name: as_written(name),
            symbol: name.to_owned(),
            parameters: (0..count).map(|index| parameter(&kernel, index)).collect(),
            work_group_size: integer(&group(CL_KERNEL_WORK_GROUP_SIZE)) as usize,
            preferred_work_group_size_multiple: integer(&group(
                CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
            )) as usize,
            required_work_group_size: required.try_into().ok().filter(|sizes| *sizes != [0; 3]),
            local_mem_size: integer(&group(CL_KERNEL_LOCAL_MEM_SIZE)) as usize,
        })
    };
    names.split(';').filter(|name| !name.is_empty()).map(describe).collect()
}

fn parameter(kernel: &Object, index: u32) -> Option<Parameter> {
    let ask = |property| get_kernel_arg_data(kernel.handle, index, property).ok();
    let space = match integer(&ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?) as u32 {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => Some(Space::Global),
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Some(Space::Constant),
        CL_KERNEL_ARG_ADDRESS_LOCAL => Some(Space::Local),
        _ => None,
    };
    let access = match integer(&ask(CL_KERNEL_ARG_ACCESS_QUALIFIER)?) as u32 {
        CL_KERNEL_ARG_ACCESS_READ_ONLY => Some(Access::ReadOnly),
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some(Access::WriteOnly),
        CL_KERNEL_ARG_ACCESS_READ_WRITE => Some(Access::ReadWrite),
        _ => None,
    };
    let is_const = integer(&ask(CL_KERNEL_ARG_TYPE_QUALIFIER).unwrap_or_default())
        & u64::from(CL_KERNEL_ARG_TYPE_CONST)
        != 0;
    let type_name = Some(text(&ask(CL_KERNEL_ARG_TYPE_NAME)?)).filter(|name| !name.is_empty())?;
    Some(Parameter {
        name: as_written(&text(&ask(CL_KERNEL_ARG_NAME).unwrap_or_default())),
        type_name,
        space,
        is_const,
        access,
    })
}
