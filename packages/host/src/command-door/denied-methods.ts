/** Methods that no lane may use, under the reason that the client is given. */
export const DENIED_METHODS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "reaches state that all lanes share": {
    BluetoothEmulation: `
      enable setSimulatedCentralState disable simulatePreconnectedPeripheral simulateAdvertisement
      simulateGATTOperationResponse simulateCharacteristicOperationResponse
      simulateDescriptorOperationResponse addService removeService addCharacteristic removeCharacteristic
      addDescriptor removeDescriptor simulateGATTDisconnection simulateGATTMtuChange`,
    Browser: `
      crash crashGpuProcess getBrowserCommandLine addMockCamera getHistograms getHistogram setDockTile
      executeBrowserCommand getGlobalPrivacyControl setGlobalPrivacyControl`,
    Emulation: "setCPUPerformanceOverride addScreen updateScreen removeScreen setPrimaryScreen",
    HeadlessExperimental: "beginFrame disable enable",
    Memory: `
      getDOMCountersForLeakDetection prepareForLeakDetection forciblyPurgeJavaScriptMemory
      setPressureNotificationsSuppressed simulatePressureNotification startSampling stopSampling
      getAllTimeSamplingProfile getBrowserSamplingProfile getSamplingProfile`,
    Network: "enableDeviceBoundSessions deleteDeviceBoundSession",
    Page: "setRPHRegistrationMode",
    SmartCardEmulation: `
      enable disable reportEstablishContextResult reportReleaseContextResult reportListReadersResult
      reportGetStatusChangeResult reportBeginTransactionResult reportPlainResult reportConnectResult
      reportDataResult reportStatusResult reportError`,
    Storage: `
      getPrivateVerificationTokens getPrivateVerificationTokensIssuerConfigs
      clearPrivateVerificationTokens deletePrivateVerificationToken setPrivateVerificationTokensTracking
      runBounceTrackingMitigations`,
    SystemInfo: "getInfo getFeatureState getSupportedScrollbarTypes getProcessInfo",
    Tracing: `
      clone end flush getCategories getTrackEventDescriptor recordClockSyncMarker requestMemoryDump start`,
  },
  "tells of origins that the lane may not visit": {
    Network: "enableReportingApi",
    Storage: "getTrustTokens",
  },
  "would change how certificates are checked": {
    Security: "handleCertificateError setOverrideCertificateErrors",
  },
  "reaches the host's files, programs, screen or devices": {
    Cast: "enable disable setSinkToUse startDesktopMirroring startTabMirroring stopCasting",
    DeviceAccess: "enable disable selectPrompt cancelPrompt",
    Extensions: `
      triggerAction loadUnpacked getExtensions uninstall getStorageItems removeStorageItems
      clearStorageItems setStorageItems`,
    PWA: `
      getOsAppState install uninstall launch launchFilesInApp openCurrentPageInApp changeAppUserSettings`,
    Page: "startScreenRecording stopScreenRecording",
    Target: "setRemoteLocations",
    Tethering: "bind unbind",
  },
  "could go on sending input after its lease has ended": {
    Input: "synthesizePinchGesture synthesizeScrollGesture synthesizeTapGesture",
  },
  "would open a channel that the command door cannot check": {
    Page: "addCompilationCache",
    Target: "loadTarget exposeDevToolsProtocol sendMessageToTarget autoAttachRelated openDevTools",
  },
};
