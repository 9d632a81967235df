# The only process that writes to Qdrant. It keeps the uploaded files and their records, and has no chat model.
apiVersion: v1
kind: Service
metadata:
  name: rushlight-writer
spec:
  selector: {app: rushlight-writer}
  ports:
    - {name: http, port: 8642}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: rushlight-writer
spec:
  serviceName: rushlight-writer
  replicas: 1 # Never more: its records are in SQLite, on its own volume.
  selector:
    matchLabels: {app: rushlight-writer}
  template:
    metadata:
      labels: {app: rushlight-writer}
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
      initContainers:
        - name: pull-embedder
          image: rushlight
          args: [pull, $(RUSHLIGHT_RAG__EMBEDDER), --yes]
          envFrom: &settings
            - configMapRef: {name: rushlight-settings}
          resources: &resources
            requests: {cpu: 500m, memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: rushlight
          image: rushlight
          args: [serve]
          envFrom: *settings
          env:
            - name: RUSHLIGHT_API_KEY
              valueFrom:
                secretKeyRef: {name: rushlight-keys, key: api}
            - name: RUSHLIGHT_RAG__QDRANT_API_KEY
              valueFrom:
                secretKeyRef: {name: rushlight-keys, key: qdrant-write}
            - {name: RUSHLIGHT_PROVISIONING__DOWNLOADS, value: "false"}
            # Under the limit, so that a document that swells fails alone.
            - {name: RUSHLIGHT_RAG__READER_MEMORY_BYTES, value: "1073741824"}
          ports:
            - {name: http, containerPort: 8642}
          startupProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # Not /ready, which waits for a chat model.
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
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
          requests: {storage: 10Gi}
