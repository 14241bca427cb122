//! The time and place of an invitation (iCalendar, RFC 5545).

/// Each detail of its events, with its name.
pub fn details(calendar: &str) -> Vec<(&'static str, String)> {
    let (unfolded, mut details) = (calendar.replace("\n ", "").replace("\n\t", ""), Vec::new());
    let mut open = Vec::new();
    for line in unfolded.lines() {
        // A parameter's value may hold a colon, within quotes.
        let mut is_quoted = false;
        let Some((key, value)) = line.split_once(|c| {
            is_quoted ^= c == '"';
            c == ':' && !is_quoted
        }) else {
            continue;
        };
        let zone = key.split(';').find_map(|parameter| parameter.strip_prefix("TZID="));
        let text = || value.replace("\\n", " ").replace("\\,", ",").replace("\\;", ";");
        match key.split(';').next().unwrap_or_default() {
            "BEGIN" => open.push(value),
            "END" => _ = open.pop(),
            _ if open.last() != Some(&"VEVENT") => {}
            "SUMMARY" => details.push(("Event", text())),
            "LOCATION" => details.push(("Place", text())),
            "STATUS" if value == "CANCELLED" => details.push(("Status", "cancelled".to_owned())),
            "DTSTART" => details.extend(moment(value, zone).map(|moment| ("Starts", moment))),
            // The last day of a whole-day event is stored as the day after.
            "DTEND" => {
                details.extend(moment(value, zone).map(|moment| {
                    (if value.contains('T') { "Ends" } else { "Ends before" }, moment)
                }))
            }
            _ => {}
        }
    }
    details
}

/// From `20300304T140000Z` or `20300304`.
fn moment(value: &str, zone: Option<&str>) -> Option<String> {
    let day = format!("{}-{}-{}", value.get(..4)?, value.get(4..6)?, value.get(6..8)?);
    let Some((hour, minute)) = value.get(9..11).zip(value.get(11..13)) else { return Some(day) };
    let zone = zone
        .or(value.ends_with('Z').then_some("UTC"))
        .map(|zone| format!(" ({})", zone.trim_matches('"')));
    Some(format!("{day} {hour}:{minute}{}", zone.unwrap_or_default()))
}
