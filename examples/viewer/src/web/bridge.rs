//! Carries bytes between the page and the module. `site/colony.js` is the other end.
//!
//! Three functions are enough, so the site needs no generator of bindings.
#![allow(unsafe_code, reason = "exports and imports are unsafe to declare")]

use std::cell::RefCell;

use serde_json::{Value, json};

use super::Page;

thread_local! {
    static PAGE: RefCell<Page> = RefCell::default();
    static INBOX: RefCell<Vec<u8>> = RefCell::default();
}

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// The page copies both ranges before it returns, and writes nothing.
    safe fn reply(json: *const u8, json_len: usize, bytes: *const u8, bytes_len: usize);
}

fn send(value: &Value, bytes: &[u8]) {
    let json = value.to_string();
    reply(json.as_ptr(), json.len(), bytes.as_ptr(), bytes.len());
}

/// Has a panic tell the page its cause, since the page would otherwise see only a trap.
#[unsafe(no_mangle)]
extern "C" fn tierra_start() {
    std::panic::set_hook(Box::new(|panic| {
        send(&json!({ "error": panic.to_string() }), &[]);
    }));
}

/// Makes room for a request and its attachment, which the page then writes there.
#[unsafe(no_mangle)]
extern "C" fn tierra_inbox(len: usize) -> *mut u8 {
    INBOX.with_borrow_mut(|inbox| {
        inbox.resize(len, 0);
        inbox.as_mut_ptr()
    })
}

/// Answers the request in the first `json_len` bytes of the inbox.
#[unsafe(no_mangle)]
extern "C" fn tierra_answer(json_len: usize) {
    let inbox = INBOX.take();
    let (json, attachment) = inbox.split_at(json_len);
    let answer = |page: &mut Page| page.answer(serde_json::from_slice(json)?, attachment);
    match PAGE.with_borrow_mut(answer) {
        Ok((value, bytes)) => send(&value, &bytes),
        Err(error) => send(&json!({ "error": error.to_string() }), &[]),
    }
}
