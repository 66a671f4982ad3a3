# The agent on every node, with a store on the node's disk. See docs/fleet.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - daemonset.yaml
images:
  # As `make image` names it. Change this if your nodes pull it from a registry.
  - name: jprof-bpf
    newName: localhost/jprof-bpf
    newTag: 0.2.0
