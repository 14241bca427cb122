#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| askbook_fuzz::read("adoc", input));
