fn main() {
    let mut d = cts_gen_model::DeviceInfo { vulkan: cts_gen_model::Version(1,3), ..Default::default() };
    for n in ["shaderInt8","storageBuffer8BitAccess","shaderInt16","storageBuffer16BitAccess","shaderInt64","shaderFloat16","shaderFloat64"] {
        let at = cts_gen_model::registry::Registry::get().feature_structs.iter().position(|s| s.core.is_some_and(|v| v <= d.vulkan)).unwrap();
        d.features.insert(n.into(), at);
    }
    for w in [16,32,64] { d.properties.insert(format!("shaderRoundingModeRTEFloat{w}")); }
    let f = cts_gen_fuzz::Features::of(&d);
    for n in 0..600 { std::fs::write(format!("/tmp/fz/dump/{n}.yaml"), cts_gen_fuzz::generate(&f, 1, n).to_yaml()).unwrap(); }
}
