//! The built-in policies. Each is an ordinary document, read on first use.

use std::sync::LazyLock;

use super::Policy;
use crate::json::{Builtin, Library};

macro_rules! builtins {
    ($($(#[$doc:meta])* $function:ident: $name:literal,)*) => {
        pub(crate) const NAMES: &[&str] = &[$($name),*];
        pub(super) const DOCUMENTS: &[Builtin] =
            &[$(($name, include_str!(concat!("../../policies/", $name, ".json")))),*];

        $(
            $(#[$doc])*
            pub fn $function() -> &'static Policy {
                static POLICY: LazyLock<Policy> = LazyLock::new(|| load($name));
                &POLICY
            }
        )*
    };
}

builtins! {
    /// Weav's policy.
    weav: "weav",
    /// Zay's policy. Any POST may be a payout until it is declared repeatable.
    zay: "zay",
    /// RFC 9110, for any other API. No idempotency key is assumed.
    http: "http",
    /// [`http()`] with the IETF Idempotency-Key draft. Extend it with the server's retention.
    http_idempotency_key: "http-idempotency-key",
    /// Stripe's policy.
    stripe: "stripe",
    /// Adyen's policy.
    adyen: "adyen",
    /// PayPal's policy.
    paypal: "paypal",
    /// Square's policy.
    square: "square",
    /// GoCardless's policy.
    gocardless: "gocardless",
    /// Mollie's policy.
    mollie: "mollie",
    /// Slack's policy.
    slack: "slack",
    /// GitHub's policy.
    github: "github",
    /// OpenAI's policy.
    openai: "openai",
    /// Anthropic's policy.
    anthropic: "anthropic",
}

#[expect(clippy::expect_used, reason = "the tests load every built-in")]
fn load(name: &str) -> Policy {
    Policy::builtin(name).expect("a valid built-in policy")
}

impl Policy {
    /// The built-in policy called `name`, read afresh.
    pub fn builtin(name: &str) -> Option<Self> {
        Self::from_json(&DOCUMENTS.text(name)?).ok()
    }

    /// The names of the built-in policies.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().copied()
    }
}
