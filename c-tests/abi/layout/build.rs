//! Has ctest2 compare the header with the library's real definitions: sizes, offsets, signatures and constants.
//!
//! ctest2 reads only old Rust and ignores function bodies, so the definitions are restated for it as declarations.

use quote::quote;
use std::path::{Path, PathBuf};
use syn::{Item, Visibility};

fn items(file: &Path) -> Vec<Item> {
    syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap().items
}

fn function_declaration(item: &Item) -> Option<String> {
    let Item::Fn(function) = item else { return None };
    let syn::Signature { ident, inputs, output, abi, .. } = &function.sig;
    let types = inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(parameter) => Some(&parameter.ty),
        syn::FnArg::Receiver(_) => None,
    });
    let is_exported = abi.is_some() && matches!(function.vis, Visibility::Public(_));
    is_exported.then(|| quote!(pub fn #ident(#(_: #types),*) #output;).to_string())
}

fn data_declaration(item: &Item) -> Option<String> {
    let tokens = match item {
        Item::Const(syn::ItemConst { vis: Visibility::Public(_), ident, ty, .. }) => quote!(pub const #ident: #ty = 0;),
        Item::Type(syn::ItemType { vis: Visibility::Public(_), ident, ty, .. }) => quote!(pub type #ident = #ty;),
        Item::Struct(item) if item.attrs.iter().any(|attribute| attribute.path().is_ident("repr")) => {
            let (name, fields) = (&item.ident, item.fields.iter().map(|field| &field.ident));
            let types = item.fields.iter().map(|field| &field.ty);
            quote!(#[repr(C)] pub struct #name { #(pub #fields: #types),* })
        }
        _ => return None,
    };
    Some(tokens.to_string())
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let (ffi, include) = (root.join("src/ffi"), root.join("include"));
    let out = PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    println!("cargo::rerun-if-changed={}", ffi.display());
    println!("cargo::rerun-if-changed={}", include.join("spry.h").display());
    println!("cargo::rustc-link-search={}", root.join("build/lib").display());

    let paths = std::fs::read_dir(&ffi).unwrap().map(|entry| entry.unwrap().path());
    let sources = paths.filter(|path| path.extension().is_some_and(|end| end == "rs"));
    let all: Vec<Item> = sources.flat_map(|path| items(&path)).collect();
    let functions: Vec<String> = all.iter().filter_map(function_declaration).collect();
    let shared = ["types.rs", "constants.rs"].into_iter().flat_map(|file| items(&ffi.join(file)));
    let data: Vec<String> = shared.filter_map(|item| data_declaration(&item)).collect();
    assert!(!functions.is_empty() && !data.is_empty(), "no definitions were found in {}", ffi.display());

    let functions = format!("#[link(name = \"spry\")]\nextern \"C\" {{\n{}\n}}", functions.join("\n"));
    std::fs::write(out.join("functions.rs"), &functions).unwrap();
    std::fs::write(out.join("declarations.rs"), data.join("\n") + "\n" + &functions).unwrap();

    ctest2::TestGenerator::new()
        .header("spry.h")
        .include(include)
        .type_name(|name, _, _| match name {
            "f64" => "double".to_owned(),
            "DLManagedTensorVersioned" => format!("struct {name}"),
            _ => name.to_owned(),
        })
        .generate(out.join("declarations.rs"), "checks.rs");
}
