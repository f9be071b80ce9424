//! Words an error for its reader: the causes on one line, then what to do next.
//!
//! Any message in the chain may end with `\nhint: …`.

const HINT: &str = "\nhint: ";

pub fn describe(error: &anyhow::Error) -> String {
    let (mut causes, mut hints) = (Vec::new(), String::new());
    for message in error.chain().map(ToString::to_string) {
        let (cause, hint) = message.split_at(message.find(HINT).unwrap_or(message.len()));
        causes.push(cause.to_owned());
        hints.push_str(hint);
    }
    causes.join(": ") + &hints
}

/// `message` with its hints on the same line.
pub fn on_one_line(message: &str) -> String {
    message.replace(HINT, "; ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn hints_follow_all_the_causes() {
        let error = anyhow::anyhow!("disk full").context("cannot save\nhint: free some space");
        assert_eq!(super::describe(&error), "cannot save: disk full\nhint: free some space");
    }
}
