//! A fake AWS that speaks the wire protocols that Karpenter uses.
