// node play.js FILE FPS [AVATAR.vrm]   prints, as JSON, what a real reader makes of each frame.

import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { createVRMAnimationClip, VRMAnimationLoaderPlugin } from "@pixiv/three-vrm-animation";
import validator from "gltf-validator";
import mmd from "mmd-parser";
import { AnimationMixer, LoopOnce, Quaternion, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [path, fps, avatarPath] = process.argv.slice(2);
const MOST_POINTS = 150;
const MEASURED_FRAMES = [16, 22, 30];
globalThis.self = globalThis;

const bytesOf = (file) => new Uint8Array(readFileSync(file));

function load(file, ...plugins) {
  // Node cannot decode pictures.
  const loader = new GLTFLoader().register(() => ({
    name: "blank",
    loadTexture: async () => new Texture(),
  }));
  for (const Plugin of plugins) loader.register((parser) => new Plugin(parser));
  return loader.parseAsync(bytesOf(file).buffer, "");
}

async function errorsOf(file) {
  const report = await validator.validateBytes(bytesOf(file), { maxIssues: 0 });
  const isSpare = (each) => each.code === "UNUSED_OBJECT" && !each.pointer.startsWith("/meshes");
  const isFault = (each) => each.severity === 0 || isSpare(each);
  return report.issues.messages.filter(isFault);
}

function play(root, clip, look) {
  const mixer = new AnimationMixer(root);
  const action = mixer.clipAction(clip).setLoop(LoopOnce);
  const frames = [];
  action.clampWhenFinished = true;
  action.play();
  for (let frame = 0; frame <= Math.round(clip.duration * fps); frame++) {
    mixer.setTime(frame / fps);
    frames.push(look(frame));
  }
  mixer.stopAllAction();
  return frames;
}

function meshesOf(gltf, frame) {
  const weights = {};
  const points = [];
  gltf.scene.updateMatrixWorld(true);
  gltf.scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    for (const [name, index] of Object.entries(mesh.morphTargetDictionary ?? {})) {
      weights[name] = mesh.morphTargetInfluences[index];
    }
    if (!MEASURED_FRAMES.includes(frame)) return;
    const count = mesh.geometry.attributes.position.count;
    for (let index = 0; index < count; index += Math.ceil(count / MOST_POINTS)) {
      points.push(mesh.localToWorld(mesh.getVertexPosition(index, new Vector3())).toArray());
    }
  });
  return { weights, points };
}

const readers = {
  async ".glb"() {
    const gltf = await load(path);
    const clips = gltf.animations.map((clip) => [
      clip.name,
      play(gltf.scene, clip, (frame) => meshesOf(gltf, frame)),
    ]);
    const tracks = gltf.animations.flatMap((clip) => clip.tracks.map((track) => track.name));
    return { errors: await errorsOf(path), clips: Object.fromEntries(clips), tracks };
  },

  async ".vrma"() {
    const avatar = await load(avatarPath, VRMLoaderPlugin);
    const { vrm } = avatar.userData;
    const [animation] = (await load(path, VRMAnimationLoaderPlugin)).userData.vrmAnimations;
    // VRM 0 faces the other way.
    vrm.scene.rotation.y = vrm.meta.metaVersion === "0" ? Math.PI : 0;
    const head = vrm.humanoid.getRawBoneNode("head");
    const rest = head.getWorldQuaternion(new Quaternion()).invert();
    const frames = play(vrm.scene, createVRMAnimationClip(animation, vrm), () => {
      vrm.update(0);
      const { weights } = meshesOf(avatar);
      const turn = head.getWorldQuaternion(new Quaternion()).multiply(rest).toArray();
      return { weights, head: turn, gaze: [vrm.lookAt.pitch, vrm.lookAt.yaw] };
    });
    return { errors: await errorsOf(path), frames };
  },

  async ".vmd"() {
    return new mmd.Parser().parseVmd(bytesOf(path).buffer, true);
  },
};

console.warn = () => {};
process.stdout.write(JSON.stringify(await readers[extname(path)]()));
