use std::fmt;

/// A wrong argument. Nothing has been sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misuse {
    /// The argument at fault.
    pub field: &'static str,
    /// What is wrong with it.
    pub message: String,
}

impl Misuse {
    /// Names a wrong argument; `message` continues the sentence that `field` starts.
    #[cold]
    pub fn new(field: &'static str, message: &str) -> Self {
        Self { field, message: message.to_owned() }
    }
}

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.field, self.message)
    }
}

impl std::error::Error for Misuse {}

/// One mistake in a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Where it is, as in `rules[2].when.status[0]`. Empty for the document as a whole.
    pub path: String,
    /// The line in the text, from 1.
    pub line: usize,
    /// The column in that line, in characters from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// The name that was probably meant.
    pub suggestion: Option<&'static str>,
}

/// A policy, scheme, schedule or state that cannot be used, with every mistake found in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidDocument {
    /// What the document was meant to be, such as `policy`.
    pub kind: &'static str,
    /// The mistakes; never empty.
    pub problems: Vec<Problem>,
}

impl fmt::Display for InvalidDocument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid {}:", self.kind)?;
        self.problems.iter().try_for_each(
            |Problem { path, line, column, message, remedy, .. }| {
                let path = if path.is_empty() { "the document" } else { path };
                write!(f, "\n  {line}:{column} {path} {message}. {remedy}.")
            },
        )
    }
}

impl std::error::Error for InvalidDocument {}
