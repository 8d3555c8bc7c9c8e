//! `tracing` spans, which are absent from a build without the feature.

/// Opens an info span that lasts to the end of the block. It takes a name and any fields.
macro_rules! span {
    ($($arguments:tt)+) => {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!($($arguments)+).entered();
    };
}

pub(crate) use span;
