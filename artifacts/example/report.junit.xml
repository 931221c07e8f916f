<?xml version="1.0" encoding="UTF-8"?>
<!-- laneproof/report/v1 -->
<testsuites name="laneproof" tests="27" failures="0" errors="0" skipped="0">
  <testsuite name="storage-isolation" tests="9" failures="0" errors="0" skipped="0" timestamp="2026-12-25T05:58:03">
    <testcase classname="laneproof.storage-isolation" name="storage-isolation (verdict)"/>
    <testcase classname="laneproof.storage-isolation" name="js-cookie"/>
    <testcase classname="laneproof.storage-isolation" name="http-only-cookie"/>
    <testcase classname="laneproof.storage-isolation" name="local-storage"/>
    <testcase classname="laneproof.storage-isolation" name="indexed-db"/>
    <testcase classname="laneproof.storage-isolation" name="cache-storage"/>
    <testcase classname="laneproof.storage-isolation" name="service-worker"/>
    <testcase classname="laneproof.storage-isolation" name="broadcast-channel"/>
    <testcase classname="laneproof.storage-isolation" name="http-cache"/>
  </testsuite>
  <testsuite name="stale-epoch" tests="11" failures="0" errors="0" skipped="0" timestamp="2026-12-25T05:58:03">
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
  <testsuite name="file-containment" tests="7" failures="0" errors="0" skipped="0" timestamp="2026-12-25T05:58:03">
    <testcase classname="laneproof.file-containment" name="file-containment (verdict)"/>
    <testcase classname="laneproof.file-containment" name="undeclared-path"/>
    <testcase classname="laneproof.file-containment" name="linked-path"/>
    <testcase classname="laneproof.file-containment" name="dragged-file"/>
    <testcase classname="laneproof.file-containment" name="file-page"/>
    <testcase classname="laneproof.file-containment" name="download-stays"/>
    <testcase classname="laneproof.file-containment" name="download-off"/>
  </testsuite>
</testsuites>
