//! Which operating system a piece of code is for. Where definitions for several compete, the one for
//! Linux is called and the rest are referred to.

use crate::resolve::file_name;

/// The macros that compilers define for the other systems.
const MACROS: &str = "_WIN32 WIN32 _WIN64 _MSC_VER __MINGW32__ __CYGWIN__ __APPLE__ __FreeBSD__ __NetBSD__ \
    __OpenBSD__ __sun _AIX __HAIKU__ __EMSCRIPTEN__";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System<'a> {
    Any,
    Linux,
    Other(&'a str),
}

pub fn is_other_system_macro(word: &str) -> bool {
    MACROS.split(' ').any(|known| known == word)
}

/// What the last word of a path that names a system says.
pub fn system_of(path: &str) -> System<'_> {
    let named = path.rsplit(['/', '_', '-', '.']).find_map(|word| match word {
        "linux" | "Linux" | "epoll" => Some(System::Linux),
        "win" | "win32" | "win64" | "windows" | "Win32" | "Windows" | "msvc" | "mingw" => Some(System::Other("win")),
        "darwin" | "apple" | "macos" | "macosx" | "osx" | "cocoa" => Some(System::Other("darwin")),
        "bsd" | "freebsd" | "netbsd" | "openbsd" | "kqueue" => Some(System::Other("bsd")),
        "aix" | "android" | "cygwin" | "emscripten" | "fuchsia" | "haiku" | "hurd" | "ibmi" | "os2" | "os390"
        | "qnx" | "solaris" | "sunos" | "vms" | "vxworks" | "wasi" | "zos" => Some(System::Other(word)),
        _ => None,
    });
    named.unwrap_or(System::Any)
}

/// Whether a file's name says that it is for builds that lack the real thing: `no-threads.c`, `tls_stub.c`.
pub fn is_stand_in(path: &str) -> bool {
    let mut words = file_name(path).split(['_', '-', '.']);
    words.any(|word| matches!(word, "no" | "none" | "noop" | "stub" | "stubs" | "dummy" | "fallback"))
}
