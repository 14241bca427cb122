//! glibc hands large blocks back to the system, so each layer's activations would be faulted in
//! anew. Other allocators keep them.
#![allow(unsafe_code)]

/// Has the allocator reuse freed blocks as large as a batch's activations.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const LARGEST_KEPT: libc::c_int = 16 << 20;
        // SAFETY: mallopt takes no pointers, and locks the allocator while it changes these limits.
        unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_KEPT);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGEST_KEPT);
        }
    }
}
