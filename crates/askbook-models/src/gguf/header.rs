//! The keys and values with which a GGUF file opens.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use anyhow::{Result, anyhow, ensure};
use candle_core::quantized::gguf_file::{Content, Value};

pub const USE_A_SERVER: &str = "llama-server or Ollama can serve it";

pub fn read(file: &File) -> Result<Content> {
    let (mut reader, mut magic) = (BufReader::new(file), [0; 4]);
    let is_gguf = reader.read_exact(&mut magic).is_ok() && &magic == b"GGUF";
    ensure!(is_gguf, "it is neither a GGUF file nor a folder");
    reader.rewind()?;
    let content = Content::read(&mut reader).map_err(|error| match error.to_string() {
        cause if cause.contains("unknown dtype") => anyhow!(
            "its quantisation is not supported, though Q4_0, Q4_K_M, Q5_K_M, Q6_K and Q8_0 are; {USE_A_SERVER}"
        ),
        cause => anyhow!("its header is damaged ({cause})"),
    })?;
    ensure!(
        number(&content, "split.count") <= Some(1),
        "it is one part of several; `llama-gguf-split --merge` joins them"
    );
    Ok(content)
}

pub fn text<'a>(content: &'a Content, key: &str) -> Option<&'a str> {
    Some(content.metadata.get(key)?.to_string().ok()?)
}

pub fn number(content: &Content, key: &str) -> Option<usize> {
    match content.metadata.get(key)? {
        Value::I32(value) => usize::try_from(*value).ok(),
        value => usize::try_from(value.to_u64().ok()?).ok(),
    }
}
