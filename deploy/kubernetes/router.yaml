# Where clients connect. Put your Ingress, with TLS, in front of this Service.
apiVersion: v1
kind: Service
metadata:
  name: rushlight
spec:
  selector: {app: rushlight-router}
  ports:
    - {name: http, port: 8642, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rushlight-router
spec:
  replicas: 2 # They hash alike, so either may take any request.
  selector:
    matchLabels: {app: rushlight-router}
  template:
    metadata:
      labels: {app: rushlight-router}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 101
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nginx
          image: nginxinc/nginx-unprivileged:1.30-alpine
          command: [nginx, -e, stderr, -c, /router/nginx.conf]
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /router-health, port: http}
          livenessProbe:
            httpGet: {path: /router-health, port: http}
          lifecycle:
            # Until the Service has stopped sending it new connections.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /router}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: rushlight-router}
        - {name: tmp, emptyDir: {}}
