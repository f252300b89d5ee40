//! Just enough protobuf to pick single fields out of a message.

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const LENGTH_DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

/// The encoded value at a path of field numbers.
pub(crate) fn field<'a>(message: &'a [u8], path: &[u64]) -> Option<&'a [u8]> {
    path.iter().try_fold(message, |message, &number| child(message, number))
}

pub(crate) fn integer(mut encoded: &[u8]) -> Option<i64> {
    take_varint(&mut encoded).map(u64::cast_signed)
}

fn child(mut rest: &[u8], number: u64) -> Option<&[u8]> {
    loop {
        let key = take_varint(&mut rest)?;
        let length = match key & 7 {
            VARINT => rest.iter().position(|byte| byte & 0x80 == 0)? + 1,
            FIXED_64 => 8,
            LENGTH_DELIMITED => usize::try_from(take_varint(&mut rest)?).ok()?,
            FIXED_32 => 4,
            _ => return None,
        };
        let value = rest.split_off(..length)?;
        if key >> 3 == number {
            return Some(value);
        }
    }
}

fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = rest.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}
