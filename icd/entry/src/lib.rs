//! `#[entry]`, which turns a Rust function that returns a `Result` into an exported C function.
//!
//! This crate is internal to Tuff: its interface may change in any release.
#![forbid(unsafe_code)]

use proc_macro::TokenStream;
use quote::quote;
use syn::{Error, FnArg, Ident, ItemFn, Pat, ReturnType, Type, parse_macro_input};

/// Exports `fn clName(parameters) -> Result<T>` under its own name, through `crate::ffi::call`.
///
/// With `Result<()>` the C function returns the error code. Otherwise it returns a pointer, and takes
/// `errcode_ret` after the parameters. Errors are reported to the context of a leading `Handle`.
#[proc_macro_attribute]
pub fn entry(_: TokenStream, function: TokenStream) -> TokenStream {
    let function = parse_macro_input!(function as ItemFn);
    export(&function).unwrap_or_else(|error| error.into_compile_error().into())
}

struct Parameter<'a> {
    name: &'a Ident,
    ty: &'a Type,
}

impl<'a> Parameter<'a> {
    fn new(input: &'a FnArg) -> syn::Result<Self> {
        if let FnArg::Typed(typed) = input
            && let Pat::Ident(pattern) = &*typed.pat
        {
            return Ok(Self {
                name: &pattern.ident,
                ty: &typed.ty,
            });
        }
        Err(Error::new_spanned(
            input,
            "each parameter of an entry point needs a plain name",
        ))
    }

    fn is_handle(&self) -> bool {
        matches!(self.ty, Type::Path(ty) if ty.path.segments[0].ident == "Handle")
    }
}

fn gives_only_a_status(output: &ReturnType) -> bool {
    quote!(#output).to_string().replace(' ', "") == "->Result<()>"
}

/// The C function, with `function` nested inside it under the same name.
fn export(function: &ItemFn) -> syn::Result<TokenStream> {
    let name = &function.sig.ident;
    let label = name.to_string();
    let parameters: Vec<Parameter> = function
        .sig
        .inputs
        .iter()
        .map(Parameter::new)
        .collect::<syn::Result<_>>()?;
    let names: Vec<&Ident> = parameters.iter().map(|parameter| parameter.name).collect();
    let types = parameters.iter().map(|parameter| parameter.ty);
    let context = match parameters.first() {
        Some(first @ Parameter { name, .. }) if first.is_handle() => quote!(#name.notifier()),
        _ => quote!(None),
    };
    let arguments = quote!(#label, || #context, || #name(#(#names),*));
    let head = quote!(#[unsafe(no_mangle)] pub(crate) unsafe extern "C" fn #name);
    let exported = if gives_only_a_status(&function.sig.output) {
        quote! {
            #head(#(#names: #types),*) -> i32 {
                #function
                crate::ffi::call::status(#arguments)
            }
        }
    } else {
        quote! {
            #head(#(#names: #types,)* errcode_ret: crate::ffi::pointer::Out<i32>) -> *mut std::ffi::c_void {
                #function
                crate::ffi::call::create(#arguments, errcode_ret)
            }
        }
    };
    Ok(exported.into())
}
