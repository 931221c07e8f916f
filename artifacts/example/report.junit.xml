<?xml version="1.0" encoding="UTF-8"?>
<!-- laneproof/report/v1 -->
<!-- 3 pass. 52 of 52 checks hold (47 with an outside witness, 5 on the system's own word). -->
<testsuites name="laneproof" tests="55" failures="0" errors="0" time="44.746">
  <testsuite id="0" name="storage-isolation" package="laneproof" tests="37" failures="0" errors="0" time="21.466" skipped="0" timestamp="2027-01-01T09:29:42" hostname="localhost">
    <properties>
      <property name="subject" value="This run tested only laneproof itself, and none of this project's code or configuration."/>
      <property name="verdict" value="pass"/>
      <property name="checks" value="36 of 36 checks hold (36 with an outside witness)."/>
    </properties>
    <testcase classname="laneproof.storage-isolation" name="storage-isolation (verdict)" time="21.466"/>
    <testcase classname="laneproof.storage-isolation" name="js-cookie" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="http-only-cookie" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="cookie-store" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="partitioned-cookie" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="local-storage" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="session-storage" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="window-name" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="history" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="indexed-db" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="cache-storage" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="opfs" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="storage-bucket" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="service-worker" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="shared-worker" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="broadcast-channel" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="web-lock" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="blob-url" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="http-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="image-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="script-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="stylesheet-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="font-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="frame-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="favicon-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="etag" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="redirect-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="preflight-cache" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="client-hints" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="hsts" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="http-auth" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="connection" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="tls-session" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="permission" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="clipboard" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="download" time="0.000"/>
    <testcase classname="laneproof.storage-isolation" name="later-session" time="0.000"/>
    <system-out/>
    <system-err/>
  </testsuite>
  <testsuite id="1" name="stale-epoch" package="laneproof" tests="11" failures="0" errors="0" time="14.344" skipped="0" timestamp="2027-01-01T09:29:42" hostname="localhost">
    <properties>
      <property name="subject" value="This run tested only laneproof itself, and none of this project's code or configuration."/>
      <property name="verdict" value="pass"/>
      <property name="checks" value="10 of 10 checks hold (6 with an outside witness, 4 on the system's own word)."/>
    </properties>
    <testcase classname="laneproof.stale-epoch" name="stale-epoch (verdict)" time="14.344"/>
    <testcase classname="laneproof.stale-epoch" name="open-connection" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="old-token" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="late-renew" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="late-release" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="timer" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="dedicated-worker" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="shared-worker" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="service-worker" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="unload-handler" time="0.000"/>
    <testcase classname="laneproof.stale-epoch" name="init-script" time="0.000"/>
    <system-out/>
    <system-err/>
  </testsuite>
  <testsuite id="2" name="file-containment" package="laneproof" tests="7" failures="0" errors="0" time="8.937" skipped="0" timestamp="2027-01-01T09:29:42" hostname="localhost">
    <properties>
      <property name="subject" value="This run tested only laneproof itself, and none of this project's code or configuration."/>
      <property name="verdict" value="pass"/>
      <property name="checks" value="6 of 6 checks hold (5 with an outside witness, 1 on the system's own word)."/>
    </properties>
    <testcase classname="laneproof.file-containment" name="file-containment (verdict)" time="8.937"/>
    <testcase classname="laneproof.file-containment" name="undeclared-path" time="0.000"/>
    <testcase classname="laneproof.file-containment" name="linked-path" time="0.000"/>
    <testcase classname="laneproof.file-containment" name="dragged-file" time="0.000"/>
    <testcase classname="laneproof.file-containment" name="file-page" time="0.000"/>
    <testcase classname="laneproof.file-containment" name="download-stays" time="0.000"/>
    <testcase classname="laneproof.file-containment" name="download-off" time="0.000"/>
    <system-out/>
    <system-err/>
  </testsuite>
</testsuites>
