import { expect, test } from "vitest";
import { issue } from "../network-door/tls/certificates.harness.ts";
import { laneUpstream } from "./lane-network.ts";

const isOwnPort = () => false;
const listed = { allowPublic: false, allowPublicWithLogin: false };
const [HOSTS, LANES] = [{ HTTPS_PROXY: "http://host.example" }, { HTTPS_PROXY: "http://a:pw@lane.example" }];

test.each([
  [{}, LANES, LANES, false],
  [HOSTS, {}, HOSTS, false],
  [HOSTS, HOSTS, HOSTS, false],
  [HOSTS, LANES, HOSTS, true],
  [HOSTS, { NO_PROXY: "*" }, HOSTS, false],
])("a host with %j and a lane with %j use %j", (env, proxy, used, proxyOverruled) => {
  const chosen = laneUpstream({ env, isOwnPort }, { proxy }, listed);
  expect([chosen.upstream.env, chosen.proxyOverruled]).toEqual([used, proxyOverruled]);
});

test("a bad certificate or proxy is refused without the proxy's password", () => {
  expect(() => laneUpstream({ isOwnPort }, { ca: ["text"] }, listed)).toThrow(
    '"network.ca[0]" holds no certificate',
  );
  const proxy = { HTTP_PROXY: "socks5://a:hunter2@lane.example" };
  expect(() => laneUpstream({ isOwnPort }, { proxy }, listed)).toThrow(/^HTTP_PROXY is not(?!.*hunter2)/);
});

test("a lane on the open web has a client certificate only if it may have a login", () => {
  const { cert, key } = issue("ada");
  const clientCertificates = [{ origin: "https://bank.example", cert, key }];
  const [open, withLogin] = [false, true].map((one) => ({ allowPublic: true, allowPublicWithLogin: one }));
  const ofHost = (terms) =>
    laneUpstream({ isOwnPort, clientCertificates }, {}, terms).upstream.clientCertificates;
  expect([listed, withLogin, open].map(ofHost)).toEqual([clientCertificates, clientCertificates, []]);
  expect(() => laneUpstream({ isOwnPort }, { clientCertificates }, open)).toThrow(
    "--allow-public-with-login",
  );
});
