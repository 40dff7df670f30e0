//! `#[entry]`, which turns a Rust function that returns a `Result` into an exported C function.
#![forbid(unsafe_code)]

use proc_macro::{Delimiter, Group, Spacing, TokenStream, TokenTree};

/// Exports `fn clName(parameters) -> Result<T>` under its own name, through `crate::call`.
///
/// With `Result<()>` the C function returns the error code. Otherwise it returns a pointer, and takes
/// `errcode_ret` after the parameters. Errors are reported to the context of a leading `Handle`.
#[proc_macro_attribute]
pub fn entry(_: TokenStream, function: TokenStream) -> TokenStream {
    let tokens: Vec<_> = function
        .clone()
        .into_iter()
        .skip_while(|token| token.to_string() != "fn")
        .collect();
    let [_, name, TokenTree::Group(list), result @ .., _] = &tokens[..] else {
        panic!("#[entry] needs a function")
    };

    let parameters: Vec<_> = list.stream().into_iter().collect();
    let is_lone_colon = |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':' && mark.spacing() == Spacing::Alone);
    let names: Vec<_> = (parameters.windows(2))
        .filter(|pair| matches!(pair[0], TokenTree::Ident(_)) && is_lone_colon(&pair[1]))
        .map(|pair| pair[0].to_string())
        .collect();
    let subject = match parameters.get(2) {
        Some(ty) if ty.to_string() == "Handle" => format!("{}.context()", names[0]),
        _ => "None".into(),
    };

    let (list, names) = (list.stream().to_string(), names.join(", "));
    let list = list.trim_end().trim_end_matches(',');
    let arguments = format!("\"{name}\", || {subject}, || {name}({names})");
    let (signature, call) =
        if result.iter().map(ToString::to_string).collect::<String>() == "->Result<()>" {
            (
                format!("({list}) -> i32"),
                format!("crate::call::status({arguments})"),
            )
        } else {
            let signature =
                format!("({list}, errcode_ret: crate::pointer::Out<i32>) -> *mut std::ffi::c_void");
            (
                signature,
                format!("crate::call::create({arguments}, errcode_ret)"),
            )
        };

    let parse = |text: String| {
        text.parse::<TokenStream>()
            .expect("the pieces are well formed")
    };
    let body = Group::new(
        Delimiter::Brace,
        function.into_iter().chain(parse(call)).collect(),
    );
    let head = parse(format!(
        "#[unsafe(no_mangle)] pub(crate) unsafe extern \"C\" fn {name}{signature}"
    ));
    head.into_iter().chain([body.into()]).collect()
}
