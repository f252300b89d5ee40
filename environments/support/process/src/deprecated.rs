//! Earlier names of public items.

#[deprecated(note = "renamed to `TempFolder`")]
pub type Scratch = crate::TempFolder;

#[deprecated(note = "renamed to `confinement_error`")]
pub fn confinement_obstacle() -> Option<&'static str> {
    crate::confinement_error()
}
