/**
 * Methods that pass as they are, on the session of one of the lane's pages, frames or workers. Each acts only
 * on that target or on its context. On a browser session they are refused, as they would act on every lane.
 */
export const ALLOWED_METHODS: Readonly<Record<string, string>> = {
  Accessibility: `
    disable enable getPartialAXTree getFullAXTree getRootAXNode getAXNodeAndAncestors getChildAXNodes
    queryAXTree`,
  Ads: "getAdMetrics getAdScripts",
  Animation: `
    disable enable getCurrentTime getPlaybackRate releaseAnimations resolveAnimation seekAnimations
    setPaused setPlaybackRate setTiming`,
  Audits: "getEncodedResponse disable enable checkFormsIssues",
  Autofill: "trigger setAddresses disable enable",
  BackgroundService: "startObserving stopObserving setRecording clearEvents",
  CSS: `
    addRule collectClassNames createStyleSheet disable enable forcePseudoState forceStartingStyle
    forcePositionTryOption getBackgroundColors getComputedStyleForNode resolveValues
    getLonghandProperties getInlineStylesForNode getAnimatedStylesForNode getMatchedStylesForNode
    getEnvironmentVariables getMediaQueries getPlatformFontsForNode getStyleSheetText getLayersForNode
    getLocationForSelector trackComputedStyleUpdatesForNode trackComputedStyleUpdates
    takeComputedStyleUpdates setEffectivePropertyValueForNode setPropertyRulePropertyName setKeyframeKey
    setMediaText setContainerQueryText setContainerQueryConditionText setSupportsText setNavigationText
    setScopeText setRuleSelector setStyleSheetText setStyleTexts startRuleUsageTracking
    stopRuleUsageTracking takeCoverageDelta setLocalFontsEnabled`,
  CacheStorage: "deleteCache deleteEntry requestCacheNames requestCachedResponse requestEntries",
  CrashReportContext: "getEntries",
  DOM: `
    collectClassNamesFromSubtree copyTo describeNode scrollIntoViewIfNeeded disable discardSearchResults
    enable focus getAttributes getBoxModel getContentQuads getVisibleContentQuads getDocument
    getFlattenedDocument getNodesForSubtreeByStyle getNodeForLocation getOuterHTML getRelayoutBoundary
    getSearchResults hideHighlight highlightNode highlightRect markUndoableState moveTo performSearch
    pushNodeByPathToFrontend pushNodesByBackendIdsToFrontend querySelector querySelectorAll
    getTopLayerElements getElementByRelation redo removeAttribute removeNode requestChildNodes
    requestNode resolveNode setAttributeValue setAttributesAsText setNodeStackTracesEnabled
    getNodeStackTraces getFileInfo getDetachedDomNodes setInspectedNode setNodeName setNodeValue
    setOuterHTML undo getFrameOwner getContainerForNode getQueryingDescendantsForContainer
    getAnchorElement forceShowPopover getImplicitAnchorCandidates forceShowInterest setTextMarker
    clearTextMarkers`,
  DOMDebugger: `
    getEventListeners removeDOMBreakpoint removeEventListenerBreakpoint removeInstrumentationBreakpoint
    removeXHRBreakpoint setBreakOnCSPViolation setDOMBreakpoint setEventListenerBreakpoint
    setInstrumentationBreakpoint setXHRBreakpoint`,
  DOMSnapshot: "disable enable getSnapshot captureSnapshot",
  DOMStorage: "clear disable enable getDOMStorageItems removeDOMStorageItem setDOMStorageItem",
  DeviceOrientation: "clearDeviceOrientationOverride setDeviceOrientationOverride",
  DigitalCredentials: "setVirtualWalletBehavior",
  Emulation: `
    canEmulate clearGeolocationOverride resetPageScaleFactor
    setFocusEmulationEnabled setAutoDarkModeOverride setCPUThrottlingRate
    setDefaultBackgroundColorOverride setSafeAreaInsetsOverride
    setDevicePostureOverride clearDevicePostureOverride
    clearDisplayFeaturesOverride setScrollbarsHidden setDocumentCookieDisabled setEmitTouchEventsForMouse
    setEmulatedMedia setEmulatedVisionDeficiency setEmulatedOSTextScale setGeolocationOverride
    getOverriddenSensorInformation setSensorOverrideEnabled setSensorOverrideReadings
    setPressureSourceOverrideEnabled setPressureStateOverride setIdleOverride clearIdleOverride
    setNavigatorOverrides setPageScaleFactor setScriptExecutionDisabled setTouchEmulationEnabled
    setVirtualTimePolicy setLocaleOverride setTimezoneOverride setDisabledImageTypes
    setDataSaverOverride setHardwareConcurrencyOverride setUserAgentOverride setAutomationOverride
    setSmallViewportHeightDifferenceOverride getScreenInfos`,
  EventBreakpoints: "setInstrumentationBreakpoint removeInstrumentationBreakpoint disable",
  FedCm: "enable disable selectAccount clickDialogButton openUrl dismissDialog resetCooldown",
  Fetch: "disable enable failRequest continueWithAuth getResponseBody takeResponseBodyAsStream",
  FileSystem: "getDirectory",
  FindInPage: "findFirst findNext findPrev stop",
  IO: "close read resolveBlob",
  IndexedDB: `
    clearObjectStore deleteDatabase deleteObjectStoreEntries disable enable requestData getMetadata
    requestDatabase requestDatabaseNames`,
  Input: `
    insertText imeSetComposition dispatchTouchEvent cancelDragging
    setIgnoreInputEvents setInterceptDrags`,
  Inspector: "disable enable",
  LayerTree: `
    compositingReasons disable enable loadSnapshot makeSnapshot profileSnapshot releaseSnapshot
    replaySnapshot snapshotCommandLog`,
  Log: "clear disable enable startViolationsReport stopViolationsReport",
  Media: "enable disable",
  Memory: "getDOMCounters",
  Network: `
    canClearBrowserCache canClearBrowserCookies canEmulateNetworkConditions clearBrowserCache
    disable emulateNetworkConditions emulateNetworkConditionsByRule
    overrideNetworkState enable configureDurableMessages getCertificate getResponseBody
    getRequestPostData replayXHR searchInResponseBody setBlockedURLs setBypassServiceWorker
    setCacheDisabled setExtraHTTPHeaders setAttachDebugStack setUserAgentOverride
    streamResourceContent getSecurityIsolationStatus fetchSchemefulSite
    setCookieControls`,
  Overlay: `
    disable enable getHighlightObjectForTest getGridHighlightObjectsForTest
    getSourceOrderHighlightObjectForTest hideHighlight highlightFrame highlightNode highlightQuad
    highlightRect highlightSourceOrder setInspectMode setShowAdHighlights setPausedInDebuggerMessage
    setShowDebugBorders setShowFPSCounter setShowGridOverlays setShowFlexOverlays
    setShowScrollSnapOverlays setShowContainerQueryOverlays setShowInspectedElementAnchor
    setShowPaintRects setShowLayoutShiftRegions setShowScrollBottleneckRects setShowHitTestBorders
    setShowWebVitals setShowViewportSizeOnResize setShowHinge setShowDisplayCutout
    setShowIsolatedElements setShowWindowControlsOverlay`,
  Page: `
    addScriptToEvaluateOnLoad addScriptToEvaluateOnNewDocument
    captureSnapshot clearDeviceOrientationOverride clearGeolocationOverride
    createIsolatedWorld disable enable getAppManifest getInstallabilityErrors
    getManifestIcons getAppId getSubApps getSiblingSubApps getAdScriptAncestry
    getSpellCheckCustomDictionary getFrameTree getLayoutMetrics getNavigationHistory
    resetNavigationHistory getResourceContent getResourceTree handleJavaScriptDialog
    navigateToHistoryEntry reload removeScriptToEvaluateOnLoad
    removeScriptToEvaluateOnNewDocument screencastFrameAck searchInResource setAdBlockingEnabled
    getPermissionsPolicyState getOriginTrials
    setDeviceOrientationOverride setFontFamilies setFontSizes setDocumentContent setGeolocationOverride
    setLifecycleEventsEnabled setTouchEmulationEnabled startScreencast stopLoading crash close
    setWebLifecycleState stopScreencast produceCompilationCache clearCompilationCache
    setSPCTransactionMode generateTestReport waitForDebugger setInterceptFileChooserDialog
    setPrerenderingAllowed getAnnotatedPageContent setInputVisualization`,
  Performance: "disable enable setTimeDomain getMetrics",
  PerformanceTimeline: "enable",
  Preload: "enable disable",
  Security: "disable enable",
  ServiceWorker: `
    deliverPushMessage disable dispatchSyncEvent dispatchPeriodicSyncEvent enable
    setForceUpdateOnPageLoad skipWaiting startWorker stopAllWorkers stopWorker unregister
    updateRegistration`,
  Storage: `
    getStorageKeyForFrame getStorageKey clearDataForOrigin clearDataForStorageKey getUsageAndQuota
    trackCacheStorageForOrigin trackCacheStorageForStorageKey
    trackIndexedDBForOrigin trackIndexedDBForStorageKey untrackCacheStorageForOrigin
    untrackCacheStorageForStorageKey untrackIndexedDBForOrigin untrackIndexedDBForStorageKey
    clearTrustTokens setStorageBucketTracking deleteStorageBucket`,
  WebAudio: "enable disable getRealtimeData",
  WebAuthn: `
    enable disable addVirtualAuthenticator setResponseOverrideBits removeVirtualAuthenticator
    addCredential getCredential getCredentials removeCredential clearCredentials setUserVerified
    setAutomaticPresenceSimulation setCredentialProperties`,
  WebMCP: "enable disable invokeTool cancelInvocation",
  Console: "clearMessages disable enable",
  Debugger: `
    continueToLocation disable enable evaluateOnCallFrame getPossibleBreakpoints getScopeChain
    getScriptSource disassembleWasmModule nextWasmDisassemblyChunk getWasmBytecode getStackTrace pause
    pauseOnAsyncCall removeBreakpoint restartFrame resume searchInContent setAsyncCallStackDepth
    setBlackboxExecutionContexts setBlackboxPatterns setBlackboxedRanges setBreakpoint
    setInstrumentationBreakpoint setBreakpointByUrl setBreakpointOnFunctionCall setBreakpointsActive
    setPauseOnExceptions setReturnValue setScriptSource setSkipAllPauses setVariableValue stepInto
    stepOut stepOver`,
  HeapProfiler: `
    addInspectedHeapObject collectGarbage disable enable getHeapObjectId getObjectByHeapObjectId
    getSamplingProfile startSampling startTrackingHeapObjects stopSampling stopTrackingHeapObjects
    takeHeapSnapshot`,
  Profiler: `
    disable enable getBestEffortCoverage setSamplingInterval start startPreciseCoverage stop
    stopPreciseCoverage takePreciseCoverage`,
  Runtime: `
    awaitPromise callFunctionOn compileScript disable discardConsoleEntries enable evaluate getIsolateId
    getHeapUsage getProperties globalLexicalScopeNames queryObjects releaseObject releaseObjectGroup
    runScript setAsyncCallStackDepth setCustomObjectFormatterEnabled setMaxCallStackSizeToCapture
    terminateExecution addBinding removeBinding getExceptionDetails`,
  Schema: "getDomains",
};
