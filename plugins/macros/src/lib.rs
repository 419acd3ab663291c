//! Attributes that make a plain function a plugin's. Use them through `kernjob-sdk`.

use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Error, Expr, ExprLit, FnArg, ItemFn, Lit, Pat, Result, Type};

/// Marks a function that makes an array from numbers and the seed.
///
/// Its first parameter is the output: `&mut [T]` or `&mut Output`.
#[proc_macro_attribute]
pub fn generator(options: TokenStream, function: TokenStream) -> TokenStream {
    expand("Generator", options, function)
}

/// Marks a function that computes an array from other arrays.
///
/// Its first parameter is the output: `&mut [T]` or `&mut Output`.
#[proc_macro_attribute]
pub fn reference(options: TokenStream, function: TokenStream) -> TokenStream {
    expand("Reference", options, function)
}

/// Marks a function that judges an array and returns a `Verdict`.
///
/// Its first parameter is the array under test: `&[T]` or `&Array`.
#[proc_macro_attribute]
pub fn verifier(options: TokenStream, function: TokenStream) -> TokenStream {
    expand("Verifier", options, function)
}

fn expand(role: &str, options: TokenStream, function: TokenStream) -> TokenStream {
    syn::parse_macro_input!(options as syn::parse::Nothing);
    let mut function = syn::parse_macro_input!(function as ItemFn);
    let entry = entry(role, &mut function).unwrap_or_else(Error::into_compile_error);
    quote!(#function #entry).into()
}

struct Parameter {
    name: String,
    /// The type, without its `&` or `&mut`.
    ty: Type,
    borrowed: bool,
    default: Option<Expr>,
}

impl Parameter {
    /// Reads a parameter, and removes its `#[default(..)]`.
    fn take(input: &mut FnArg) -> Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(input, "a plugin's function is not a method"));
        };
        let Pat::Ident(name) = &*input.pat else {
            return Err(Error::new_spanned(
                &input.pat,
                "jobs need a plain name for this parameter",
            ));
        };
        let default =
            input.attrs.extract_if(.., |attribute| attribute.path().is_ident("default")).last();
        let (ty, borrowed) = match &*input.ty {
            Type::Reference(reference) => ((*reference.elem).clone(), true),
            ty => (ty.clone(), false),
        };
        let default = default.map(|attribute| attribute.parse_args()).transpose()?;
        Ok(Self { name: name.ident.unraw().to_string(), ty, borrowed, default })
    }

    fn declaration(&self) -> Tokens {
        let Self { name, ty, .. } = self;
        let default = match &self.default {
            Some(default) => quote!(Some(|| sdk::Value::from(#default))),
            None => quote!(None),
        };
        quote!(sdk::Parameter { name: #name, kind: <#ty as sdk::Argument>::KIND, default: #default })
    }
}

/// A type of the function's name, whose constant tells `export!` about the function.
fn entry(role: &str, function: &mut ItemFn) -> Result<Tokens> {
    let parameters =
        function.sig.inputs.iter_mut().map(Parameter::take).collect::<Result<Vec<_>>>()?;
    let Some((Parameter { ty: subject, borrowed: true, .. }, parameters)) =
        parameters.split_first()
    else {
        let forms = match role {
            "Verifier" => "the array under test: `&[T]` or `&Array`",
            _ => "the output: `&mut [T]` or `&mut Output`",
        };
        return Err(Error::new_spanned(
            &function.sig,
            format!("the first parameter must be {forms}"),
        ));
    };

    // Planning stops at the first slice, so plain values are checked before any is taken.
    let (mut values, mut borrowed, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    for (position, parameter) in parameters.iter().enumerate() {
        let (variable, Parameter { name, ty, .. }) =
            (format_ident!("__argument{position}"), parameter);
        let take = quote!(let #variable = __call.take::<#ty>(#name)?;);
        if parameter.borrowed { &mut borrowed } else { &mut values }.push(take);
        passed.push(if parameter.borrowed { quote!(&#variable) } else { quote!(#variable) });
    }

    let (visibility, ident) = (&function.vis, &function.sig.ident);
    let (name, help, role) = (ident.unraw().to_string(), help(function), format_ident!("{role}"));
    let lender = if role == "Verifier" { quote!(Actual) } else { quote!(Target) };
    let declarations = parameters.iter().map(Parameter::declaration);
    Ok(quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, reason = "`export!` finds it under the function's name")]
        #visibility struct #ident {}

        impl #ident {
            #[doc(hidden)]
            pub const FUNCTION: ::kernjob_sdk::function::Function = {
                use ::kernjob_sdk::function as sdk;
                sdk::Function {
                    name: #name,
                    help: #help,
                    parameters: &[#(#declarations),*],
                    body: sdk::Body::#role(|__subject, __call| {
                        #(#values)*
                        <#subject as sdk::#lender>::lend(__subject, |__subject| {
                            #(#borrowed)*
                            sdk::Outcome::into_result(#ident(__subject, #(#passed),*))
                        })
                    }),
                }
            };
        }
    })
}

/// The doc comment.
fn help(function: &ItemFn) -> String {
    let docs = function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = docs.filter_map(|doc| match &doc.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
        _ => None,
    });
    lines
        .map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}
