//! `#[entry]`, which turns a Rust function that returns a `Result` into an exported C function.
//!
//! This crate is internal to Tuff: its interface may change in any release.
#![forbid(unsafe_code)]

use proc_macro::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, FnArg, Ident, ItemFn, Pat, PathArguments, ReturnType, Type, parse_macro_input};

/// Exports `fn clName(parameters) -> Result<T>` under its own name, through `crate::ffi::call`.
///
/// With `Result<()>` the C function returns the error code. Otherwise it returns a pointer, and takes
/// `errcode_ret` after the parameters. Errors are reported to the context of a leading `Handle`.
///
/// A parameter of type `List<T>` or `Room<T>` stands for two in C: a `cl_uint` count, and a pointer to that many values.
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

    /// The `<T>` of its type, if that is `name<T>`.
    fn arguments_of(&self, name: &str) -> Option<&PathArguments> {
        let Type::Path(ty) = self.ty else {
            return None;
        };
        let first = &ty.path.segments[0];
        (first.ident == name).then_some(&first.arguments)
    }

    /// Its declaration in the C function, and the value that the Rust function gets from that.
    fn in_c(&self) -> (impl ToTokens, impl ToTokens) {
        let Self { name, ty } = self;
        let pointer = match (self.arguments_of("List"), self.arguments_of("Room")) {
            (Some(element), _) => quote!(In #element),
            (_, Some(element)) => quote!(Out #element),
            _ => return (quote!(#name: #ty), quote!(#name)),
        };
        let count = format_ident!("{name}_count");
        (
            quote!(#count: u32, #name: crate::ffi::pointer::#pointer),
            quote!(unsafe { #name.with_count(#count) }),
        )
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
    let (declarations, values): (Vec<_>, Vec<_>) = parameters.iter().map(Parameter::in_c).unzip();
    let context = match parameters.first() {
        Some(first @ Parameter { name, .. }) if first.arguments_of("Handle").is_some() => {
            quote!(#name.notifier())
        }
        _ => quote!(None),
    };
    let arguments = quote!(#label, || #context, || #name(#(#values),*));
    let head = quote!(#[unsafe(no_mangle)] pub(crate) unsafe extern "C" fn #name);
    let exported = if gives_only_a_status(&function.sig.output) {
        quote! {
            #head(#(#declarations),*) -> i32 {
                #function
                crate::ffi::call::status(#arguments)
            }
        }
    } else {
        quote! {
            #head(#(#declarations,)* errcode_ret: crate::ffi::pointer::Out<i32>) -> *mut std::ffi::c_void {
                #function
                crate::ffi::call::create(#arguments, errcode_ret)
            }
        }
    };
    Ok(exported.into())
}
