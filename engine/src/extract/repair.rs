//! Rewrites of a file that does not parse, which confine the damage. No byte moves.

/// Blanks everything but the line endings.
fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| !matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
}

/// The text with each merge conflict settled for its first side. None if it has no conflict.
pub fn without_conflicts(text: &[u8]) -> Option<Vec<u8>> {
    memchr::memmem::find(text, b"<<<<<<< ")?;
    let mut settled = text.to_vec();
    let (mut in_conflict, mut in_other_side) = (false, false);
    for line in settled.split_inclusive_mut(|&byte| byte == b'\n') {
        let (opens, closes) = (line.starts_with(b"<<<<<<< "), line.starts_with(b">>>>>>> "));
        in_other_side |= in_conflict && (line.starts_with(b"=======") || line.starts_with(b"|||||||"));
        if opens || in_other_side {
            blank(line);
        }
        in_conflict = opens || (in_conflict && !closes);
        in_other_side &= in_conflict;
    }
    (settled != text).then_some(settled)
}
