export default () => <p>PAID-prerendered</p>;
