<?xml version="1.0" encoding="UTF-8"?>
<!-- laneproof/report/v1 -->
<!-- 3 pass. 51 of 51 checks hold (46 with an outside witness, 5 on the system's own word). -->
<testsuites name="laneproof" tests="54" failures="0" errors="0" skipped="0">
  <testsuite name="storage-isolation" tests="36" failures="0" errors="0" skipped="0" timestamp="2026-12-31T21:08:51">
    <properties>
      <property name="verdict" value="pass"/>
      <property name="checks" value="35 of 35 checks hold (35 with an outside witness)."/>
    </properties>
    <testcase classname="laneproof.storage-isolation" name="storage-isolation (verdict)"/>
    <testcase classname="laneproof.storage-isolation" name="js-cookie"/>
    <testcase classname="laneproof.storage-isolation" name="http-only-cookie"/>
    <testcase classname="laneproof.storage-isolation" name="cookie-store"/>
    <testcase classname="laneproof.storage-isolation" name="partitioned-cookie"/>
    <testcase classname="laneproof.storage-isolation" name="local-storage"/>
    <testcase classname="laneproof.storage-isolation" name="session-storage"/>
    <testcase classname="laneproof.storage-isolation" name="window-name"/>
    <testcase classname="laneproof.storage-isolation" name="history"/>
    <testcase classname="laneproof.storage-isolation" name="indexed-db"/>
    <testcase classname="laneproof.storage-isolation" name="cache-storage"/>
    <testcase classname="laneproof.storage-isolation" name="opfs"/>
    <testcase classname="laneproof.storage-isolation" name="storage-bucket"/>
    <testcase classname="laneproof.storage-isolation" name="service-worker"/>
    <testcase classname="laneproof.storage-isolation" name="shared-worker"/>
    <testcase classname="laneproof.storage-isolation" name="broadcast-channel"/>
    <testcase classname="laneproof.storage-isolation" name="web-lock"/>
    <testcase classname="laneproof.storage-isolation" name="blob-url"/>
    <testcase classname="laneproof.storage-isolation" name="http-cache"/>
    <testcase classname="laneproof.storage-isolation" name="image-cache"/>
    <testcase classname="laneproof.storage-isolation" name="script-cache"/>
    <testcase classname="laneproof.storage-isolation" name="stylesheet-cache"/>
    <testcase classname="laneproof.storage-isolation" name="font-cache"/>
    <testcase classname="laneproof.storage-isolation" name="frame-cache"/>
    <testcase classname="laneproof.storage-isolation" name="favicon-cache"/>
    <testcase classname="laneproof.storage-isolation" name="etag"/>
    <testcase classname="laneproof.storage-isolation" name="redirect-cache"/>
    <testcase classname="laneproof.storage-isolation" name="preflight-cache"/>
    <testcase classname="laneproof.storage-isolation" name="client-hints"/>
    <testcase classname="laneproof.storage-isolation" name="hsts"/>
    <testcase classname="laneproof.storage-isolation" name="http-auth"/>
    <testcase classname="laneproof.storage-isolation" name="connection"/>
    <testcase classname="laneproof.storage-isolation" name="tls-session"/>
    <testcase classname="laneproof.storage-isolation" name="permission"/>
    <testcase classname="laneproof.storage-isolation" name="clipboard"/>
    <testcase classname="laneproof.storage-isolation" name="download"/>
  </testsuite>
  <testsuite name="stale-epoch" tests="11" failures="0" errors="0" skipped="0" timestamp="2026-12-31T21:08:51">
    <properties>
      <property name="verdict" value="pass"/>
      <property name="checks" value="10 of 10 checks hold (6 with an outside witness, 4 on the system's own word)."/>
    </properties>
    <testcase classname="laneproof.stale-epoch" name="stale-epoch (verdict)"/>
    <testcase classname="laneproof.stale-epoch" name="open-connection"/>
    <testcase classname="laneproof.stale-epoch" name="old-token"/>
    <testcase classname="laneproof.stale-epoch" name="late-renew"/>
    <testcase classname="laneproof.stale-epoch" name="late-release"/>
    <testcase classname="laneproof.stale-epoch" name="timer"/>
    <testcase classname="laneproof.stale-epoch" name="dedicated-worker"/>
    <testcase classname="laneproof.stale-epoch" name="shared-worker"/>
    <testcase classname="laneproof.stale-epoch" name="service-worker"/>
    <testcase classname="laneproof.stale-epoch" name="unload-handler"/>
    <testcase classname="laneproof.stale-epoch" name="init-script"/>
  </testsuite>
  <testsuite name="file-containment" tests="7" failures="0" errors="0" skipped="0" timestamp="2026-12-31T21:08:51">
    <properties>
      <property name="verdict" value="pass"/>
      <property name="checks" value="6 of 6 checks hold (5 with an outside witness, 1 on the system's own word)."/>
    </properties>
    <testcase classname="laneproof.file-containment" name="file-containment (verdict)"/>
    <testcase classname="laneproof.file-containment" name="undeclared-path"/>
    <testcase classname="laneproof.file-containment" name="linked-path"/>
    <testcase classname="laneproof.file-containment" name="dragged-file"/>
    <testcase classname="laneproof.file-containment" name="file-page"/>
    <testcase classname="laneproof.file-containment" name="download-stays"/>
    <testcase classname="laneproof.file-containment" name="download-off"/>
  </testsuite>
</testsuites>
