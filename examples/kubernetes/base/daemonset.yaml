apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: jprof-bpf
  namespace: jprof-bpf
  labels:
    app.kubernetes.io/name: jprof-bpf
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: jprof-bpf
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
      maxSurge: 0 # A store has one agent at a time.
  template:
    metadata:
      labels:
        app.kubernetes.io/name: jprof-bpf
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - key: kubernetes.io/arch
                    operator: In
                    values: [amd64, arm64] # Those for which you have built the image.
      tolerations:
        - operator: Exists
      terminationGracePeriodSeconds: 30 # To write and push the open window.
      containers:
        - name: agent
          image: jprof-bpf
          command: [jprof-bpf, agent]
          args:
            - --store=/var/lib/jprof-bpf
            - --event=cpu # With cpu,wall it also keeps where threads wait.
            - --retain=7d
            - --max-store=1G
            - --host-root=/proc/1/root # Names come from the node's files, with no mount of them.
            - --listen=:9464
          ports:
            - name: metrics
              containerPort: 9464
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests:
              cpu: 20m
              memory: 128Mi
            limits:
              cpu: "1"
              memory: 1Gi
          securityContext:
            runAsUser: 0 # Kubernetes gives capabilities to no other user.
            runAsGroup: 0
            readOnlyRootFilesystem: true
            seccompProfile:
              type: RuntimeDefault
            appArmorProfile:
              type: Unconfined # The runtime's profile hides the node's own processes.
            capabilities:
              drop: [ALL]
              add:
                - SYS_ADMIN # BPF, perf events, mapped files and the node's cgroup namespace.
                - SYS_PTRACE # Reading other processes.
                - DAC_READ_SEARCH # The same, for those of other users.
                - SYSLOG # The names of kernel frames.
                - SETUID # Parsing programs' files as nobody.
                - SETGID
                - KILL # Ending such a parser if it hangs.
                - IPC_LOCK # perf's buffers, where other tools have used up root's allowance.
                - SYS_RESOURCE # BPF maps, on Linux 5.10 only.
          volumeMounts:
            - name: store
              mountPath: /var/lib/jprof-bpf
            - name: reports
              mountPath: /reports
      volumes:
        - name: store
          hostPath:
            path: /var/lib/jprof-bpf
            type: DirectoryOrCreate
        - name: reports # For `jprof-bpf query` in this pod.
          emptyDir: {}
