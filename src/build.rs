fn main() {
    println!("cargo::rerun-if-changed=src/build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libspry.so.0");
    // Worker threads and thread-local destructors outlive a dlclose, so the code must stay mapped.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
