# The pods that answer. Each has its own model, cache and stored responses, and reads the shared collection.
# To add one: raise `replicas`, add its Service below, and add its line to nginx.conf.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rushlight-replica
spec:
  serviceName: rushlight-replica
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: rushlight-replica}
  template:
    metadata:
      labels: {app: rushlight-replica}
    spec:
      automountServiceAccountToken: false
      # A Service called rushlight would set RUSHLIGHT_PORT and others, which the server reads as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: rushlight-replica}
      # Each prints its plan to its log, and does nothing once the volume holds the model.
      initContainers:
        - name: pull-model
          image: rushlight
          args: [pull, $(MODEL), --yes]
          envFrom: &settings
            - configMapRef: {name: rushlight-settings}
          # The server takes its thread count and its memory budget from these limits.
          resources: &resources
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
        - name: pull-embedder
          image: rushlight
          args: [pull, $(RUSHLIGHT_RAG__EMBEDDER), --yes]
          envFrom: *settings
          resources: *resources
          securityContext: *confined
          volumeMounts: *mounts
      containers:
        - name: rushlight
          image: rushlight
          args: [serve, $(MODEL)]
          envFrom: *settings
          env:
            - name: RUSHLIGHT_API_KEY
              valueFrom:
                secretKeyRef: {name: rushlight-keys, key: api}
            - name: RUSHLIGHT_RAG__QDRANT_API_KEY
              valueFrom:
                secretKeyRef: {name: rushlight-keys, key: qdrant-read}
            - {name: RUSHLIGHT_RAG__ATTACH, value: '{"docs": {"collection": "rushlight-docs"}}'}
            - {name: RUSHLIGHT_PROVISIONING__DOWNLOADS, value: "false"}
          ports:
            - {name: http, containerPort: 8642}
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Not /health: a replica that has lost its model gets no turn that would load it again.
          livenessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 30
          lifecycle:
            # SIGTERM ends running turns, so they get this long after the pod has left its Service.
            preStop:
              exec: {command: [sleep, "20"]}
          resources: *resources
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rushlight-replica
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: rushlight-replica}
---
apiVersion: v1
kind: Service
metadata:
  name: rushlight-replica
spec:
  clusterIP: None
  selector: {app: rushlight-replica}
  ports:
    - {name: http, port: 8642}
---
# A Service for each pod gives the router an address that outlives the pod, and refuses while it is not ready.
apiVersion: v1
kind: Service
metadata:
  name: rushlight-replica-0
spec:
  selector: {statefulset.kubernetes.io/pod-name: rushlight-replica-0}
  ports:
    - {name: http, port: 8642}
---
apiVersion: v1
kind: Service
metadata:
  name: rushlight-replica-1
spec:
  selector: {statefulset.kubernetes.io/pod-name: rushlight-replica-1}
  ports:
    - {name: http, port: 8642}
---
apiVersion: v1
kind: Service
metadata:
  name: rushlight-replica-2
spec:
  selector: {statefulset.kubernetes.io/pod-name: rushlight-replica-2}
  ports:
    - {name: http, port: 8642}
