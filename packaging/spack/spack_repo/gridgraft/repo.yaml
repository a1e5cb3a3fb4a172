repo:
  namespace: gridgraft
  api: v2.0
