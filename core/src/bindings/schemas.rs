//! The types that get a TypeScript twin. Whatever they refer to gets one too.

use schemars::SchemaGenerator;

use super::{
    Arrival, BreakerSettings, BudgetSettings, DeliveryUpdate, PacingSettings, PolicyFacts, Problem,
    ReplyNeeds, ScheduleFacts, SchemeFacts, SizeLimits, Slot, Step,
};
use crate::MisuseCode;
use crate::decision::Serialised;
use crate::load::BreakerState;
use crate::operation::{Call, Limits, State};
use crate::policy::document::PolicyDocument;
use crate::records::{EventClaim, SignedEvent, Summary};
use crate::signing::SchemeDocument;

/// The documents that users write.
pub fn add_documents(types: &mut SchemaGenerator) {
    types.subschema_for::<PolicyDocument>();
    types.subschema_for::<SchemeDocument>();
}

/// The options that the core reads.
pub fn add_settings(types: &mut SchemaGenerator) {
    types.subschema_for::<Call>();
    types.subschema_for::<Limits>();
    types.subschema_for::<BudgetSettings>();
    types.subschema_for::<BreakerSettings>();
    types.subschema_for::<PacingSettings>();
}

/// What the core gives back.
pub fn add_results(types: &mut SchemaGenerator) {
    types.subschema_for::<Serialised<serde_json::Value>>();
    types.subschema_for::<Step>();
    types.subschema_for::<State>();
    types.subschema_for::<BreakerState>();
    types.subschema_for::<EventClaim>();
    types.subschema_for::<SignedEvent>();
    types.subschema_for::<Summary>();
    types.subschema_for::<MisuseCode>();
    types.subschema_for::<Problem>();
    types.subschema_for::<Slot>();
    types.subschema_for::<Arrival>();
    types.subschema_for::<DeliveryUpdate>();
    types.subschema_for::<SizeLimits>();
    types.subschema_for::<PolicyFacts>();
    types.subschema_for::<ReplyNeeds>();
    types.subschema_for::<SchemeFacts>();
    types.subschema_for::<ScheduleFacts>();
}
