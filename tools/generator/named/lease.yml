---
function: lease.lease
summary: Take, renew or release a lock
version_added: 0.2.0
description:
  - Takes a lock. If several tasks ask for it at once, exactly one gets it. The others wait, and fail at O(wait_timeout).
  - Running the task again renews the lock, which is a change. That fails if this playbook run has lost the lock in between.
  - A lock that was not renewed within O(duration), by the server's clock, is free for others to take.
  - It is an ordinary Lease, which client-go's leader election respects.
groups: [result, namespace, name, wait_timeout]
options:
  holder:
    is: Text
    required: true
    never_blank: true
    description: Who takes the lock, such as a job's number with the host's name. It must differ between all who may race, and stay the same within one job.
  state:
    is: Text
    default: held
    never_blank: true
    choices: [held, released]
    description: V(held) takes or renews the lock, and V(released) gives it up. Releasing a lease that someone else holds changes nothing.
  duration:
    is: Seconds
    default: 600
    description: The seconds for which it is held, unless it is renewed.
returns:
  resource:
    description: The Lease.
    returned: success
    type: dict
examples: |
  - name: Take the lock, or renew it (changes on every run)
    kube.api.lease:
      namespace: shop
      name: deploy
      holder: job-41
  - name: Release it
    kube.api.lease:
      namespace: shop
      name: deploy
      holder: job-41
      state: released
