# Makes the store `docs` on the writer, and gives its collection the name that the replicas attach.
apiVersion: batch/v1
kind: Job
metadata:
  name: rushlight-publish
spec:
  backoffLimit: 10 # It fails until the writer and Qdrant are up.
  ttlSecondsAfterFinished: 60 # A Job cannot be edited, so it makes way for the next apply.
  template:
    metadata:
      labels: {app: rushlight-publish}
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: publish
          image: rushlight
          command: [python, /publish/publish.py]
          args: ["http://rushlight-writer:8642", docs]
          envFrom:
            - configMapRef: {name: rushlight-settings}
          env:
            - name: RUSHLIGHT_API_KEY
              valueFrom:
                secretKeyRef: {name: rushlight-keys, key: api}
            - name: RUSHLIGHT_RAG__QDRANT_API_KEY
              valueFrom:
                secretKeyRef: {name: rushlight-keys, key: qdrant-write}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: script, mountPath: /publish}
      volumes:
        - name: script
          configMap: {name: rushlight-publish}
