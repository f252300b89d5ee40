apiVersion: v2
name: plumbline-reference
description: Runs the reference autoscaler, from the values that Karpenter's own chart takes.
version: 0.1.0
