// cargo run --release --example library -- "How many vacation days do I get?" [DOCS]

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let question = arguments.next().unwrap_or("How many vacation days do I get?".to_owned());
    // With no documents, the sample handbook is used.
    let options = arguments.fold(askbook::Options::default(), askbook::Options::docs);

    let answer = askbook::Collection::open(options)?.ask(&question)?;
    println!("{}", answer.answer);
    for citation in &answer.citations {
        println!("{}: {}", citation.place(), citation.text);
    }
    Ok(())
}
