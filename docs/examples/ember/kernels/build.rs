use std::env;

fn main() {
    let arch = env::var("EMBER_GPU_ARCH").unwrap_or("native".to_string());
    println!("cargo:rerun-if-env-changed=EMBER_GPU_ARCH");
    println!("cargo:rustc-cfg=gpu_arch=\"{arch}\"");
}
