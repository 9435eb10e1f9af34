//! NVRTC, which compiles the kernels for the card in hand. It needs no driver.

use std::ffi::{CString, c_char, c_int, c_uint};
use std::ptr::{null, null_mut};

use cudarc::nvrtc::sys::{self, nvrtcProgram};

use super::{OLDEST, failure, find, functions, string};
use crate::error::Result;

type Status = c_uint;

functions!(Functions in sys {
    nvrtcVersion(*mut c_int, *mut c_int) -> Status;
    nvrtcGetNumSupportedArchs(*mut c_int) -> Status;
    nvrtcGetSupportedArchs(*mut c_int) -> Status;
    nvrtcCreateProgram(
        *mut nvrtcProgram, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char
    ) -> Status;
    nvrtcCompileProgram(nvrtcProgram, c_int, *const *const c_char) -> Status;
    nvrtcGetProgramLogSize(nvrtcProgram, *mut usize) -> Status;
    nvrtcGetProgramLog(nvrtcProgram, *mut c_char) -> Status;
    nvrtcGetCUBINSize(nvrtcProgram, *mut usize) -> Status;
    nvrtcGetCUBIN(nvrtcProgram, *mut c_char) -> Status;
    nvrtcGetPTXSize(nvrtcProgram, *mut usize) -> Status;
    nvrtcGetPTX(nvrtcProgram, *mut c_char) -> Status;
    nvrtcDestroyProgram(*mut nvrtcProgram) -> Status;
});

pub(in crate::device) struct Compiler {
    functions: Functions,
    pub(in crate::device) version: (u32, u32),
    /// `sm_90` for machine code, or `compute_90` for PTX, which the driver finishes.
    pub(in crate::device) target: String,
}

fn check(action: &str, status: Status) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(failure(format!("NVRTC cannot {action} (error {status})"))) }
}

impl Compiler {
    /// The newest up to CUDA `major` that has code for the architecture. A driver runs nothing later.
    pub(in crate::device) fn find(major: u32, architecture: u32) -> Result<Self> {
        find("NVRTC", (OLDEST..=major).rev(), |file| Self::load(file, architecture))
    }

    fn load(file: &str, architecture: u32) -> Result<Self> {
        let (functions, action) = (Functions::load(file)?, "describe itself");
        let (mut major, mut minor, mut count, mut known) = (0, 0, 0, Vec::new());
        // SAFETY: each writes to what it is given, and the list has the length that it asked for.
        unsafe {
            check(action, (functions.nvrtcVersion)(&mut major, &mut minor))?;
            check(action, (functions.nvrtcGetNumSupportedArchs)(&mut count))?;
            known.resize(count as usize, 0);
            check(action, (functions.nvrtcGetSupportedArchs)(known.as_mut_ptr()))?;
        }
        // Machine code runs on later cards of its own generation, and PTX on all later ones. Of a generation only
        // the first is safe, since one of the others may be a Tegra, whose code no desktop card runs.
        let serves = |&known: &u32| known == architecture || (known < architecture && known.is_multiple_of(10));
        let target = match known.into_iter().map(|known| known as u32).filter(serves).max() {
            Some(nearest) if nearest / 10 == architecture / 10 => format!("sm_{nearest}"),
            Some(nearest) => format!("compute_{nearest}"),
            None => return Err(failure(format!("{file} is too new for a GPU of the architecture sm_{architecture}"))),
        };
        Ok(Self { functions, version: (major as u32, minor as u32), target })
    }

    /// Returns the image, and the compiler's warnings.
    pub(in crate::device) fn compile(&self, name: &str, source: &str) -> Result<(Vec<u8>, String)> {
        let target = format!("--gpu-architecture={}", self.target);
        let [text, file, target] = [source, name, &target].map(|text| CString::new(text).unwrap_or_default());
        let (functions, options, mut program) =
            (&self.functions, [target.as_ptr(), c"--std=c++17".as_ptr()], null_mut());
        // SAFETY: the strings end with zero bytes, and there are no headers.
        let created =
            unsafe { (functions.nvrtcCreateProgram)(&mut program, text.as_ptr(), file.as_ptr(), 0, null(), null()) };
        check("read the kernels", created)?;
        // SAFETY: the program is alive, and there are so many options.
        let compiled = unsafe { (functions.nvrtcCompileProgram)(program, options.len() as c_int, options.as_ptr()) };

        type Fetch<T> = unsafe extern "C" fn(nvrtcProgram, *mut T) -> Status;
        let fetch = |size: Fetch<usize>, content: Fetch<c_char>| {
            let (mut len, mut bytes) = (0, Vec::new());
            // SAFETY: the program is alive, and there is room for what it said that it would write.
            unsafe {
                check("hand over the kernels", size(program, &mut len))?;
                bytes.resize(len + 1, 0u8);
                check("hand over the kernels", content(program, bytes.as_mut_ptr().cast()))?;
            }
            Ok(bytes)
        };
        // SAFETY: a zero byte follows whatever was fetched.
        let log = fetch(functions.nvrtcGetProgramLogSize, functions.nvrtcGetProgramLog)
            .map_or(String::new(), |log| unsafe { string(log.as_ptr().cast()) });
        let image = match check(&format!("compile {name} for {}", self.target), compiled) {
            Err(error) => Err(failure(format!("{error}: {}", log.trim()))),
            Ok(()) if self.target.starts_with("sm_") => fetch(functions.nvrtcGetCUBINSize, functions.nvrtcGetCUBIN),
            Ok(()) => fetch(functions.nvrtcGetPTXSize, functions.nvrtcGetPTX),
        };
        // SAFETY: it is ours, and destroyed once.
        unsafe { (functions.nvrtcDestroyProgram)(&mut program) };
        Ok((image?, log))
    }
}
