#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| askbook_fuzz::read("pptx", input));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    askbook_fuzz::xml::mutate(data, size, most, seed)
});
