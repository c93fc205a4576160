---
# The version of the collection that first covered each Kubernetes release. What a release brings gets it as version_added.

"1.15": 0.1.0
"1.34": 0.1.0
"1.35": 0.1.0
"1.36": 0.1.0
"1.37": 0.2.0
