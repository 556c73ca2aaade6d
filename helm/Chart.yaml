apiVersion: v2
name: steward
description: Run many AI coding agents on one repository, and keep it healthy
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.27.0-0'
